"""The cluster as the planner sees it: stages become tasks, and tasks' reports become sizes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol

import pyarrow

from sqlssj.engine.cluster.catalog import Catalog
from sqlssj.engine.cluster.stages import Columns, Feed, FileFeed, Held, Key, Shuffle, Stage, listed
from sqlssj.engine.cluster.traffic import traffic
from sqlssj.engine.options import RunOptions, worker_counts
from sqlssj.engine.spark.blocks import BATCH_ROWS, Block, Report, chunks, pack
from sqlssj.engine.spark.task import SqlTask, Table, Task
from sqlssj.engine.stats import Moves
from sqlssj.errors import UsageError

TASK_MEMORY = "1GB"


class Backend(Protocol):
    """Keeps partitions of blocks, and carries them to tasks. `data` is its handle on a table."""

    slots: int
    task_threads: int
    shares_scratch: bool

    def run(self, task: Task, partitions: int, feeds: Sequence[Feed]) -> tuple[Any, Report]: ...

    def put(self, partitions: Iterable[list[Block]]) -> Any: ...

    def get(self, data: Any, size: int) -> Iterator[bytes]: ...

    def from_frame(self, frame: Any) -> tuple[pyarrow.Table, Any, Report]:
        """An empty table with the frame's columns, and its rows."""

    def to_frame(self, data: Any, columns: Columns) -> Any: ...

    def release(self, keep: Sequence[Any]) -> None: ...

    def cancel(self) -> None: ...


class Storing:
    def __init__(
        self, catalog: Catalog, moves: Moves, backend: Backend, options: RunOptions
    ) -> None:
        self._catalog, self._moves, self._backend = catalog, moves, backend
        self.workers, *others = worker_counts(options.get("workers")) or [backend.slots]
        if others:
            raise UsageError("On Spark, workers= takes one number.")
        self._threads = options.get("threads") or backend.task_threads
        self._memory = options.get("memory") or TASK_MEMORY
        self.profiled = bool(options.get("stats"))
        self.spilled_bytes = 0

    def store(self, stage: Stage, key: Key | None = None) -> Held:
        feeds = [feed for feed in stage.feeds if isinstance(feed, Feed)]
        tables = {
            feed.alias: Table(feed.columns, list(map(list(feed.held.columns).index, feed.columns)))
            for feed in feeds
        }
        files = {feed.alias: feed.selects for feed in stage.feeds if isinstance(feed, FileFeed)}
        limits = self._threads, self._memory, self.profiled
        task = SqlTask(self._catalog.setup, stage.select, tables, files, key, *limits)
        data, report = self._backend.run(task, stage.partitions, feeds)
        self._account(stage, feeds, report)
        held = self.held(stage.name, stage.columns, data, report, key)
        return replace(held, partitioning=stage.partitioning)

    def upload(self, name: str, columns: Columns) -> Held:
        con, report = self._catalog.database.con, Report()
        setting = "arrow_lossless_conversion"
        [(earlier,)] = con.execute(f"SELECT current_setting('{setting}')").fetchall()

        def partitions() -> Iterator[list[Block]]:
            select = f"SELECT {listed(columns)} FROM ({self._catalog.query(name)}\n)"
            for number, chunk in enumerate(chunks(con.sql(select).to_arrow_reader(BATCH_ROWS))):
                yield list(pack(chunk.to_batches(), number, report))

        con.execute(f"SET {setting} = true")
        try:
            return self.held(name, columns, self._backend.put(partitions()), report)
        finally:
            con.execute(f"SET {setting} = {earlier}")

    def held(
        self, name: str, columns: Columns, data: Any, report: Report, key: Key | None = None
    ) -> Held:
        self.spilled_bytes += report.spilled_bytes
        buckets = range(key.buckets if key else 1)
        return Held(
            name,
            columns,
            [rows for _, rows in sorted(report.partition_rows.items())] or [0],
            [report.bucket_rows[bucket] for bucket in buckets],
            [report.bucket_bytes[bucket] for bucket in buckets],
            [report.column_bytes[place] for place in range(len(columns))],
            key=key,
            data=data,
        )

    def _account(self, stage: Stage, feeds: list[Feed], report: Report) -> None:
        """Feeds travel in one shuffle, whose bytes are shared out by their sizes."""
        routes = {feed.alias: feed.route for feed in feeds if isinstance(feed.route, Shuffle)}
        rows = {
            alias: [report.received_rows[alias, number] for number in range(route.partitions)]
            for alias, route in routes.items()
        }
        total = sum(report.received_bytes[alias] for alias in routes)
        written = total if report.shuffled_bytes is None else report.shuffled_bytes
        sizes = {alias: report.received_bytes[alias] * written / max(total, 1) for alias in routes}
        for exchange in stage.exchanges:
            moved = traffic(exchange, self.workers, rows, sizes)
            self._moves[exchange.step.name] = {self.workers: moved}
