"""What runs on an executor: a stage's SQL in a DuckDB of its own, on one partition."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol

import duckdb
import pyarrow

from sqlssj.engine.cluster.setup import Setup
from sqlssj.engine.cluster.stages import PARTITION, Columns, Key, declared
from sqlssj.engine.database import Database
from sqlssj.engine.spark.blocks import BATCH_ROWS, Block, Report, chunks, insert, pack, unpack
from sqlssj.engine.stats import profiled_bytes
from sqlssj.errors import UsageError

Arriving = Iterable[tuple[str, bytes | pyarrow.Buffer]]  # the alias of a feed, and a block's rows


class Task(Protocol):
    def __call__(self, partition: int, arriving: Arriving, report: Report) -> Iterator[Block]: ...


@dataclass(frozen=True)
class Table:
    """The columns of a feed, and their places in its blocks."""

    columns: Columns
    places: Sequence[int]


@dataclass(frozen=True)
class SqlTask:
    """Inputs stream into tables that spill past `memory`; the output streams back."""

    setup: Setup
    select: str
    tables: Mapping[str, Table]
    files: Mapping[str, Sequence[str]]  # a query for each partition
    key: Key | None
    threads: int
    memory: str
    profiled: bool
    version: str = field(default=duckdb.__version__)

    def __call__(self, partition: int, arriving: Arriving, report: Report) -> Iterator[Block]:
        if duckdb.__version__ != self.version:  # `hash` differs between releases
            raise UsageError(
                f"An executor has DuckDB {duckdb.__version__} and the driver {self.version}. "
                "Install one version everywhere."
            )
        with closing(Database(threads=self.threads, memory=self.memory)) as database:
            con = database.con
            self.setup.apply(con)
            con.execute(
                f"SET arrow_lossless_conversion = true; SET VARIABLE {PARTITION} = {partition}"
            )
            self._load(con, partition, arriving, report)
            if self.profiled:
                con.execute("SET enable_profiling = 'no_output'")
            select, buckets = self.select, self.key.buckets if self.key else 0
            if self.key:
                select = f"SELECT *, ({self.key.hash} % {buckets})::USMALLINT FROM ({select}\n)"
            yield from pack(con.sql(select).to_arrow_reader(BATCH_ROWS), partition, report, buckets)
            if self.profiled:
                report.spilled_bytes = profiled_bytes(con.get_profiling_information())[1] or 0

    def _load(
        self, con: duckdb.DuckDBPyConnection, partition: int, arriving: Arriving, report: Report
    ) -> None:
        for alias, selects in self.files.items():
            own = partition < len(selects)
            select = selects[partition] if own else f"FROM ({selects[0]}\n) WHERE false"
            con.execute(f"CREATE VIEW {alias} AS {select}")
        for alias, table in self.tables.items():
            con.execute(f"CREATE TABLE {alias} ({declared(table.columns)})")
        for alias, blocks in groupby(arriving, key=lambda each: each[0]):
            for rows in chunks(unpack(block) for _, block in blocks):
                report.received_rows[alias, partition] += len(rows)
                report.received_bytes[alias] += rows.nbytes
                insert(con, alias, rows.select(self.tables[alias].places))


@dataclass(frozen=True)
class FunctionTask:
    """Makes rows from nothing but a piece of work."""

    function: Callable[[Any], Iterable[pyarrow.RecordBatch]]
    pieces: Sequence[Any]

    def __call__(self, partition: int, arriving: Arriving, report: Report) -> Iterator[Block]:
        own = self.pieces[partition : partition + 1]
        return pack((batch for piece in own for batch in self.function(piece)), partition, report)
