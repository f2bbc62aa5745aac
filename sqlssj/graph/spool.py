"""Streams batches to a Parquet file."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import pyarrow
import pyarrow.parquet

from sqlssj.graph.settings import Array

Batch: TypeAlias = pyarrow.RecordBatch | Mapping[str, Array]


class Spool(ExitStack):
    """The first batch sets the columns, so there must be one. Any thread may add to it."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file
        self._writer: pyarrow.parquet.ParquetWriter | None = None
        self._lock = threading.Lock()

    def add(self, batch: Batch) -> None:
        rows = pyarrow.record_batch(batch)
        with self._lock:
            self._writer = self._writer or self.enter_context(
                pyarrow.parquet.ParquetWriter(self._file, rows.schema, use_dictionary=False)
            )
            self._writer.write_batch(rows, row_group_size=2**17)
