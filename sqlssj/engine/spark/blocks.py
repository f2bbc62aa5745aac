"""Rows as Spark carries them: runs of one bucket, each an Arrow stream that Spark never opens.

So every DuckDB type survives a shuffle, and the JVM spends no time on single rows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy
import pyarrow
from duckdb import DuckDBPyConnection

CHUNK_BYTES = 32 * 10**6  # what a task buffers on its way in or out
BLOCK_BYTES = 10**6
LEAST_BLOCK_ROWS = 64
BATCH_ROWS = 2**15

# The JVM copies a block several times, which costs more than compressing it.
_WRITING = pyarrow.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pyarrow.ipc.IpcReadOptions(use_threads=False)


class Block(NamedTuple):
    bucket: int
    place: int  # orders blocks: the partition that made it, then its number there
    rows: bytes


@dataclass
class Report:
    """What tasks counted."""

    partition_rows: dict[int, int] = field(default_factory=dict)
    bucket_rows: Counter[int] = field(default_factory=Counter)
    bucket_bytes: Counter[int] = field(default_factory=Counter)
    column_bytes: Counter[int] = field(default_factory=Counter)
    received_rows: Counter[tuple[str, int]] = field(default_factory=Counter)  # by feed, partition
    received_bytes: Counter[str] = field(default_factory=Counter)
    spilled_bytes: int = 0
    shuffled_bytes: int | None = None  # as Spark wrote them, compressed

    def add(self, other: Self) -> Self:
        self.partition_rows |= other.partition_rows
        self.bucket_rows.update(other.bucket_rows)
        self.bucket_bytes.update(other.bucket_bytes)
        self.column_bytes.update(other.column_bytes)
        self.received_rows.update(other.received_rows)
        self.received_bytes.update(other.received_bytes)
        self.spilled_bytes += other.spilled_bytes
        return self


def pack(
    batches: Iterable[pyarrow.RecordBatch], partition: int, report: Report, buckets: int = 0
) -> Iterator[Block]:
    """Blocks of the rows. With `buckets`, the last column says which, and is not kept."""
    place = partition << 32
    report.partition_rows[partition] = 0
    for chunk in chunks(batches):
        report.partition_rows[partition] += len(chunk)
        counts, most = [len(chunk)], max(1, BLOCK_BYTES * len(chunk) // max(chunk.nbytes, 1))
        if buckets:
            last = chunk.num_columns - 1
            numbers = chunk.column(last).to_numpy()
            chunk = chunk.remove_column(last).take(numpy.argsort(numbers, kind="stable"))
            counts = numpy.bincount(numbers).tolist()
            # A heavy bucket comes in many blocks, so that it can be dealt out.
            most = min(most, max(LEAST_BLOCK_ROWS, 2 * len(chunk) // buckets))
        report.column_bytes.update({n: column.nbytes for n, column in enumerate(chunk.columns)})
        start = 0
        for bucket, count in enumerate(counts):
            for offset in range(0, count, most):
                rows = chunk.slice(start + offset, min(most, count - offset))
                report.bucket_rows[bucket] += len(rows)
                report.bucket_bytes[bucket] += rows.nbytes
                yield Block(bucket, place, _encoded(rows))
                place += 1
            start += count


def unpack(rows: bytes | pyarrow.Buffer) -> pyarrow.Table:
    return pyarrow.ipc.open_stream(rows, options=_READING).read_all()


def chunks(parts: Iterable[pyarrow.RecordBatch | pyarrow.Table]) -> Iterator[pyarrow.Table]:
    """The rows of `parts` in tables of about `CHUNK_BYTES`, none of them empty."""
    waiting, size = [], 0
    for part in filter(len, parts):
        waiting.append(pyarrow.table(part))
        size += part.get_total_buffer_size()
        if size >= CHUNK_BYTES:
            yield pyarrow.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pyarrow.concat_tables(waiting)


def insert(con: DuckDBPyConnection, table: str, rows: pyarrow.Table) -> None:
    con.register("sqlssj_arriving", rows)
    con.execute(f"INSERT INTO {table} FROM sqlssj_arriving")
    con.unregister("sqlssj_arriving")


def _encoded(rows: pyarrow.Table) -> bytes:
    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, rows.schema, options=_WRITING) as stream:
        stream.write_table(rows)
    return bytes(sink.getvalue().to_pybytes())
