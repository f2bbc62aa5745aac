"""Turns vertex numbers back into the user's ids, even if the ids do not fit in memory."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet

from sqlssj.graph.settings import Array
from sqlssj.graph.spool import as_arrow

_MOST_RUN_BYTES = 2**30  # an Arrow array holds under 2 GiB of text


class Names(ExitStack):
    """The ids in runs of `room` bytes. One run stays in memory; more are mapped one at a time."""

    def __init__(self, file: Path, vertices: int, id_bytes: int, room: int) -> None:
        super().__init__()
        self._run_length = max(min(room, _MOST_RUN_BYTES) // id_bytes, 1)
        runs = _runs(file, self._run_length)
        first = next(runs)
        self.type, self.bytes = first.type, first.nbytes
        self._resident = first if len(first) == vertices else None
        self._files: list[str] = []
        if self._resident is None:
            folder = self.enter_context(tempfile.TemporaryDirectory(prefix="sqlssj-"))
            for run in chain([first], runs):
                self._files.append(f"{folder}/{len(self._files)}.arrow")
                batch = pyarrow.record_batch({"id": run})
                with pyarrow.ipc.new_file(self._files[-1], batch.schema) as writer:
                    writer.write_batch(batch)
        self._turn = threading.Lock()

    def of(self, vertices: Array) -> pyarrow.Array:
        if self._resident is not None:
            return self._resident.take(as_arrow(vertices))
        runs, places = np.divmod(vertices, self._run_length)
        order = np.argsort(runs.astype(np.min_scalar_type(len(self._files))), kind="stable")
        bounds = np.append(0, np.bincount(runs).cumsum())
        found = []
        for file, (first, end) in zip(self._files, pairwise(bounds), strict=False):
            with self._turn, pyarrow.memory_map(file) as mapped:
                wanted = as_arrow(places[order[first:end]])
                found.append(pyarrow.ipc.open_file(mapped).get_batch(0)["id"].take(wanted))
        places[order] = np.arange(len(order), dtype=places.dtype)
        return pyarrow.concat_arrays(found).take(as_arrow(places))


def _runs(file: Path, length: int) -> Iterator[pyarrow.Array]:
    with pyarrow.parquet.ParquetFile(file, pre_buffer=False) as ids:
        for batch in ids.iter_batches(length, columns=["id"], use_threads=False):
            yield batch["id"]
