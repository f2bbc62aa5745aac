"""Packed records that wait in numbered pools, and spill to disk."""

import os
import tempfile
import threading
from array import array

import numpy as np

from sqlssj.graph.kernel import compiled, prefetch
from sqlssj.graph.settings import Array

_MOST_PAGE_BYTES = 2**18


class Pools:
    """Each worker has a fixed buffer for each pool. A full one becomes a page of that pool.

    All pages share one nameless file, and reuse the places of those that were read: the disk holds
    no more than waits at one time, and nothing outlives the process.
    """

    def __init__(self, pools: int, width: int, workers: int, room: int) -> None:
        page_bytes = min(room // (pools * workers), _MOST_PAGE_BYTES)
        # An odd number of cache lines keeps the buffers' ends out of each other's cache sets.
        self.page_rows = max(page_bytes // (8 * width) // 16 * 16 - 8, 8)
        self.spilled_bytes = 0
        self._buffers = np.empty((workers, pools, self.page_rows, width), np.int64)
        self._page_bytes = self._buffers[0, 0].nbytes
        self._filled = np.zeros((workers, pools + 16), np.int64)[:, :pools]
        self._paged = np.zeros(pools, np.int64)
        self._pages = [array("q") for _ in range(pools)]
        self._free = array("q")
        self._page_count = 0
        self._lock = threading.Lock()
        self._file = tempfile.TemporaryFile(prefix="sqlssj-")  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def sizes(self) -> Array:
        sizes: Array = self._filled.sum(axis=0) + self._paged
        return sizes

    def add(self, worker: int, records: Array, pools: Array) -> None:
        buffers, filled = self._buffers[worker], self._filled[worker]
        done = _distribute(records, pools, 0, buffers, filled)
        while done < len(records):
            full = int(pools[done])
            self._spill(full, buffers[full])
            filled[full] = 0
            done = _distribute(records, pools, done, buffers, filled)

    def empty(self, pool: int) -> list[Array | int]:
        """Gives up a pool's parts, for `read`. Add nothing to that pool until they are read."""
        filled = self._filled[:, pool]
        parts: list[Array | int] = [
            self._buffers[worker, pool, :rows] for worker, rows in enumerate(filled) if rows
        ]
        parts += self._pages[pool]
        filled[:], self._paged[pool], self._pages[pool] = 0, 0, array("q")
        return parts

    def read(self, part: Array | int, into: Array) -> int:
        """Copies a part to the start of `into`, and gives its number of records."""
        if not isinstance(part, int):
            into[: len(part)] = part
            return len(part)
        os.preadv(self._file.fileno(), [into[: self.page_rows].data], part * self._page_bytes)
        with self._lock:
            self._free.append(part)
        return self.page_rows

    def _spill(self, pool: int, buffer: Array) -> None:
        with self._lock:
            if not self._free:
                self._free.append(self._page_count)
                self._page_count += 1
            page = self._free.pop()
            self._pages[pool].append(page)
            self._paged[pool] += self.page_rows
            self.spilled_bytes += self._page_bytes
        rest = buffer.data.cast("B")
        while rest:  # a write that fills the disk is cut short, and the next one fails
            end = (page + 1) * self._page_bytes
            rest = rest[os.pwrite(self._file.fileno(), rest, end - len(rest)) :]


@compiled
def _distribute(records: Array, pools: Array, first: int, buffers: Array, filled: Array) -> int:
    """Appends records to their buffers, up to the first whose buffer is full. Gives its place."""
    _, rows, width = buffers.shape
    words = buffers.reshape(-1)
    for record in range(first, len(records)):
        pool = pools[record]
        row = filled[pool]
        if row == rows:
            return record
        filled[pool] = row + 1
        place = (pool * rows + row) * width
        prefetch(words, place + 16)
        words[place] = records[record, 0]
        if width > 1:
            words[place + 1] = records[record, 1]
        if width > 2:
            words[place + 2] = records[record, 2]
    return len(records)
