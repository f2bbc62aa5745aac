"""Streams batches of numbers or ids to a Parquet file."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow
import pyarrow.parquet

from sqlssj.graph.settings import Array

Batch: TypeAlias = pyarrow.RecordBatch | Mapping[str, Array]


def as_arrow(numbers: Array) -> pyarrow.Array:
    """As `pyarrow.array`, which would take a fifth of a second to import pandas."""
    buffers = [None, pyarrow.py_buffer(np.ascontiguousarray(numbers))]
    return pyarrow.Array.from_buffers(
        pyarrow.from_numpy_dtype(numbers.dtype), len(numbers), buffers
    )


class Spool(ExitStack):
    """The first batch sets the columns, so there must be one. Any thread may add to it."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file
        self._writer: pyarrow.parquet.ParquetWriter | None = None
        self._lock = threading.Lock()

    def add(self, batch: Batch) -> None:
        if isinstance(batch, Mapping):
            batch = pyarrow.RecordBatch.from_arrays([*map(as_arrow, batch.values())], list(batch))
        with self._lock:
            self._writer = self._writer or self.enter_context(self._open(batch.schema))
            self._writer.write_batch(batch, row_group_size=2**17)

    def _open(self, schema: pyarrow.Schema) -> pyarrow.parquet.ParquetWriter:
        """Packing integers by their bits is both faster and smaller than compressing them."""
        packing = {}
        if all(pyarrow.types.is_integer(getattr(t, "value_type", t)) for t in schema.types):
            packing = {"column_encoding": "DELTA_BINARY_PACKED", "compression": "none"}
        return pyarrow.parquet.ParquetWriter(self._file, schema, use_dictionary=False, **packing)
