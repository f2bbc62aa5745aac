"""Packed records that wait in numbered pools, and spill to disk."""

import errno
import tempfile
import threading
from array import array
from contextlib import ExitStack
from typing import Any

import numpy as np
from numba import types

from sqlssj.graph.machine import compiled, prefetch, zero_words
from sqlssj.graph.settings import Array

Part = Array | int  # records still in a buffer, or a page's number

_MOST_PAGE_BYTES = 2**18
_SPARE_PAGES = 64
# Pages move in compiled code, or the threads would queue for the interpreter's lock at each one.
_TRANSFER = types.int64(types.int32, types.uintp, types.int64, types.int64)
_pread: Any = types.ExternalFunction("pread", _TRANSFER)
_pwrite: Any = types.ExternalFunction("pwrite", _TRANSFER)


class Pools(ExitStack):
    """Each worker has a fixed buffer for each pool. A full one becomes a page of that pool.

    A worker writes its pages to a nameless file of its own, in the places of those that were read:
    the disk holds little more than waits at one time, and nothing outlives the process.
    Page p is in place `p // workers` of the file of worker `p % workers`.
    """

    def __init__(self, pools: int, width: int, workers: int, room: int) -> None:
        super().__init__()
        page_bytes = min(room // (pools * workers), _MOST_PAGE_BYTES)
        # An odd number of cache lines keeps the buffers' ends out of each other's cache sets.
        self.page_rows = max(page_bytes // (8 * width) // 16 * 16 - 8, 8)
        self.spilled_bytes = 0
        self._buffers = zero_words(workers, pools, self.page_rows, width)
        self._filled = np.zeros((workers, pools + 16), np.int64)[:, :pools]
        self._pages = [array("q") for _ in range(pools)]
        self._paged = np.zeros(pools, np.int64)
        self._spares = np.arange(workers * _SPARE_PAGES).reshape(-1, workers).T.copy()
        self._unused = [workers * _SPARE_PAGES + worker for worker in range(workers)]
        self._free = [array("q") for _ in range(workers)]
        self._lock = threading.Lock()
        self._files = np.empty(workers, np.int32)
        for worker in range(workers):
            file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._files[worker] = file.fileno()

    def sizes(self) -> Array:
        sizes: Array = self._filled.sum(axis=0) + self._paged
        return sizes

    def add(self, worker: int, records: Array, pools: Array) -> None:
        buffers, filled, spares = self._buffers[worker], self._filled[worker], self._spares[worker]
        owners = np.empty(_SPARE_PAGES, np.int64)
        while len(records):
            done, pages = _distribute(records, pools, buffers, filled, self._files, spares, owners)
            if pages < 0:
                raise OSError(errno.ENOSPC, "No space left for the walks that wait")
            records, pools = records[done:], pools[done:]
            with self._lock:
                for spare, pool in enumerate(owners[:pages].tolist()):
                    self._pages[pool].append(spares[spare])
                    self._paged[pool] += self.page_rows
                    spares[spare] = self._vacant_page(worker)
                self.spilled_bytes += pages * buffers[0].nbytes

    def empty(self, pool: int) -> list[Part]:
        """Gives up a pool's parts, for `read`. Add nothing to that pool until they are read."""
        filled = self._filled[:, pool]
        parts: list[Part] = [
            self._buffers[worker, pool, :rows] for worker, rows in enumerate(filled) if rows
        ]
        parts += self._pages[pool]
        filled[:], self._paged[pool], self._pages[pool] = 0, 0, array("q")
        return parts

    def read(self, parts: list[Part], into: Array) -> int:
        """Moves as many of `parts` as fit to the start of `into`, and counts their records."""
        pages, buffers, rows = array("q"), [], 0
        with self._lock:
            while parts:
                part = parts[-1]
                size = self.page_rows if isinstance(part, int) else len(part)
                if rows + size > len(into):
                    break
                if isinstance(part, int):
                    pages.append(part)
                else:
                    buffers.append(part)
                parts.pop()
                rows += size
        if not _read_pages(self._files, np.frombuffer(pages, np.int64), self.page_rows, into):
            raise OSError(errno.EIO, "The walks that wait cannot be read back")
        if buffers:
            np.concatenate(buffers, out=into[len(pages) * self.page_rows : rows])
        with self._lock:
            for page in pages:
                self._free[page % len(self._free)].append(page)
        return rows

    def _vacant_page(self, worker: int) -> int:
        if self._free[worker]:
            return self._free[worker].pop()
        self._unused[worker] += len(self._unused)
        return self._unused[worker] - len(self._unused)


@compiled
def _distribute(
    records: Array,
    pools: Array,
    buffers: Array,
    filled: Array,
    files: Array,
    spares: Array,
    owners: Array,
) -> tuple[int, int]:
    """Appends records to their buffers, and writes full buffers to the spare pages while they last.

    Gives the number of records, and that of pages or -1 on a failure. `owners` gets their pools.
    """
    _, rows, width = buffers.shape
    words, size, pages = buffers.reshape(-1), 8 * rows * width, 0
    for record in range(len(records)):
        pool = pools[record]
        row = filled[pool]
        if row == rows:
            if pages == len(spares):
                return record, pages
            slot, file = divmod(spares[pages], len(files))
            if _pwrite(files[file], buffers[pool].ctypes.data, size, slot * size) != size:
                return record, -1
            owners[pages] = pool
            row, pages = 0, pages + 1
        filled[pool] = row + 1
        place = (pool * rows + row) * width
        prefetch(words, place + 16)
        words[place] = records[record, 0]
        if width > 1:
            words[place + 1] = records[record, 1]
        if width > 2:
            words[place + 2] = records[record, 2]
    return len(records), pages


@compiled
def _read_pages(files: Array, pages: Array, rows: int, into: Array) -> bool:
    size = 8 * rows * into.shape[1]
    for each in range(len(pages)):
        slot, file = divmod(pages[each], len(files))
        if _pread(files[file], into[each * rows].ctypes.data, size, slot * size) != size:
            return False
    return True
