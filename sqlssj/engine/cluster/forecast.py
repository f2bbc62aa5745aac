"""Works out, during a local run, what its steps would move between workers."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

from duckdb.sqltypes import DuckDBPyType

from sqlssj.engine.cluster.catalog import Catalog
from sqlssj.engine.cluster.planner import Planner
from sqlssj.engine.cluster.routing import BROADCAST_BYTES
from sqlssj.engine.cluster.scans import equal_bounds
from sqlssj.engine.cluster.setup import statements
from sqlssj.engine.cluster.stages import (
    PLACEHOLDER,
    Columns,
    Exchange,
    Held,
    Key,
    Shuffle,
    Stage,
    padded,
    with_inputs,
)
from sqlssj.engine.cluster.traffic import imbalance, traffic
from sqlssj.engine.executors import Local
from sqlssj.engine.meter import Meter
from sqlssj.engine.stats import Moves, Traffic
from sqlssj.engine.steps import Anyhow, ByKey, Drop, Step
from sqlssj.quoting import identifier

T = TypeVar("T")

_Sizes = tuple[list[int], list[int], list[int]]

_FINE_BUCKETS = 256  # for each worker: enough that one count serves most numbers of buckets
_WIDTHS = {
    "boolean": 1, "tinyint": 1, "utinyint": 1, "enum": 1, "smallint": 2, "usmallint": 2,
    "integer": 4, "uinteger": 4, "float": 4, "date": 4,
    "hugeint": 16, "uhugeint": 16, "decimal": 16, "uuid": 16, "interval": 16,
}  # fmt: skip


class Forecast(Local):
    """Runs locally, and plans each step for each number of workers, on counts that they share."""

    def __init__(
        self, catalog: Catalog, meter: Meter, profiled: bool, workers: Sequence[int]
    ) -> None:
        super().__init__(catalog.database, meter, profiled)
        self._catalog = catalog
        self._tables: dict[int, dict[str, Held]] = {count: {} for count in workers}

    def make(self, step: Step) -> None:
        if step.view:
            super().make(step)
            self._catalog.views[step.name] = step
            return
        with self._clusters() as clusters:
            stages = [self._plan(step, cluster) for cluster in clusters]
        super().make(step)
        for tables in self._tables.values():
            tables.pop(step.name, None)
        with self._clusters() as clusters:
            for cluster, stage in zip(clusters, stages, strict=True):
                held = cluster.store(replace(stage, exchanges=()))
                self._tables[cluster.workers][step.name] = held
        self._catalog.tables.add(step.name)

    def define(self, sql: str) -> None:
        for statement, assignment in statements(sql):
            if assignment:
                self._statistics(assignment.query)
            super().define(statement)
            self.redefined()

    def redefined(self) -> None:
        self._catalog.redefined()

    def drop(self, drop: Drop) -> None:
        super().drop(drop)
        self._catalog.forget(drop.name)
        for tables in self._tables.values():
            tables.pop(drop.name, None)

    def fetch(self, sql: str) -> list[tuple[object, ...]]:
        self._statistics(sql)
        return super().fetch(sql)

    def evaluate(
        self, steps: Sequence[Step], consume: Callable[[str], T], rows: Callable[[T], int | None]
    ) -> T:
        with self._clusters(steps) as clusters:
            for cluster in clusters:
                self._plan(steps[-1], cluster)
        return super().evaluate(steps, consume, rows)

    def _statistics(self, sql: str) -> None:
        with self._clusters() as clusters:
            for cluster in clusters:
                if isinstance(stage := self._planner(cluster).statistics(sql), Stage):
                    cluster.account(stage)
        self._meter.record_moves()

    def _plan(self, step: Step, cluster: "_OnPaper") -> Stage:
        stage = self._planner(cluster).plan(step)
        cluster.account(stage)
        return stage

    def _planner(self, cluster: "_OnPaper") -> Planner:
        return Planner(self._catalog, cluster, cluster.tables, cluster.workers)

    @contextmanager
    def _clusters(self, ending: Sequence[Step] = ()) -> Iterator[list["_OnPaper"]]:
        with self._catalog.planning(ending):
            counts = _Counts(self._catalog, math.lcm(*self._tables))
            yield [
                _OnPaper(counts, workers, tables, self._meter.moves)
                for workers, tables in self._tables.items()
            ]


class _Counts:
    """Rows, bytes and work by bucket. Each is counted once, in buckets that others add up from."""

    def __init__(self, catalog: Catalog, workers: int) -> None:
        self.catalog = catalog
        self._fine = workers * _FINE_BUCKETS
        self._answers: dict[str, list[tuple[int, ...]]] = {}

    def sizes(self, query: str, columns: Columns, key: Key | None) -> _Sizes:
        """The rows of each bucket, the bytes of each bucket, and the bytes of each column."""
        con = self.catalog.database.con
        widths = [
            "1" if name in PLACEHOLDER else _bytes(identifier(name), con.dtype(kind))
            for name, kind in columns.items()
        ]
        items = "".join(f", {width} AS w{place}" for place, width in enumerate(widths))
        select = f"SELECT {key.hash if key else 0} AS key{items} FROM ({query}\n)"
        sums = ["count(*)", *(f"sum(w{place})" for place in range(len(widths)))]
        rows, *sizes = self._by_bucket(select, sums, key.buckets if key else 1)
        return rows, list(map(sum, zip(*sizes, strict=True))), list(map(sum, sizes))

    def work(self, keys: dict[str, Key], buckets: int) -> list[int]:
        """The joined rows in each bucket: for each key, the product of its rows in each input."""
        tables = [
            f"(SELECT {key.hash} AS key, count(*) AS n{place} "
            f"FROM ({self.catalog.query(name)}\n) GROUP BY 1)"
            for place, (name, key) in enumerate(keys.items())
        ]
        product = " * ".join(f"n{place}::DOUBLE" for place in range(len(keys)))
        joins = "".join(f" JOIN {table} USING (key)" for table in tables[1:])
        select = f"SELECT key, {product} AS work FROM {tables[0]}{joins}"
        return self._by_bucket(select, ["sum(work)"], buckets)[0]

    def _by_bucket(self, select: str, sums: list[str], buckets: int) -> list[list[int]]:
        fine = math.lcm(self._fine, buckets)
        sql = f"SELECT key % {fine}, {', '.join(sums)} FROM ({select}) GROUP BY 1"
        if sql not in self._answers:
            self._answers[sql] = self.catalog.database.con.execute(sql).fetchall()
        totals = [[0] * buckets for _ in sums]
        for bucket, *amounts in self._answers[sql]:
            for total, amount in zip(totals, amounts, strict=True):
                total[bucket % buckets] += int(amount)
        return totals


class _OnPaper:
    """A cluster that stores only partial aggregates, and notes what it was asked to move."""

    def __init__(
        self, counts: _Counts, workers: int, tables: Mapping[str, Held], moves: Moves
    ) -> None:
        self._counts, self.workers, self.tables, self._moves = counts, workers, tables, moves
        self._sliced = {name: held.data for name, held in tables.items() if held.data}

    def store(self, stage: Stage, key: Key | None = None) -> Held:
        self.account(stage)
        for step, slices in stage.partials:
            self._sliced[step.name] = self._in_slices(step, slices)
        sizes = self._counts.sizes(self._query(stage.name), stage.columns, key)
        even = [sum(sizes[0]) // stage.partitions] * stage.partitions
        sliced = self._sliced.get(stage.name)
        return Held(stage.name, stage.columns, even, *sizes, stage.partitioning, key, sliced)

    def upload(self, name: str, columns: Columns) -> Held:
        sizes = self._counts.sizes(self._query(name), columns, None)
        partitions = sum(sizes[1]) // BROADCAST_BYTES + 1
        return Held(name, columns, [sum(sizes[0]) // partitions] * partitions, *sizes)

    def account(self, stage: Stage) -> None:
        for exchange in stage.exchanges:
            rows, sizes = {}, {}
            for feed in exchange.feeds:
                if isinstance(feed.route, Shuffle):
                    rows[feed.alias] = feed.route.spread(feed.held.bucket_rows)
                    sizes[feed.alias] = sum(feed.route.spread(feed.held.bucket_bytes))
            moved = traffic(exchange, self.workers, rows, sizes)
            if len(exchange.keyed) > 1:
                moved = self._with_work(moved, exchange)
            self._moves.setdefault(exchange.step.name, {})[self.workers] = moved

    def _query(self, name: str) -> str:
        """A table's rows as a cluster would have them, with partial aggregates left partial."""
        catalog = self._counts.catalog
        if name in self._sliced:
            return str(self._sliced[name])
        if view := catalog.views.get(name):
            inputs = {each: self._query(each) for each in view.needs}
            if any(query != catalog.query(each) for each, query in inputs.items()):
                return with_inputs(_changed(inputs), view.select)
        return catalog.query(name)

    def _in_slices(self, step: Step, slices: int) -> str:
        """A query for what a partial aggregate gives on that many equal runs of its input."""
        catalog, con = self._counts.catalog, self._counts.catalog.database.con
        reads = catalog.lineage(step, catalog.output(step)).reads
        split = next(name for name in reads if isinstance(step.needs[name], Anyhow))
        inputs = {name: self._query(name) for name in step.needs}
        source = f"SELECT {padded(catalog.columns(split), reads[split])} FROM ({inputs[split]}\n)"
        [(rows,)] = con.execute(f"CREATE OR REPLACE TEMP TABLE sqlssj_whole AS {source}").fetchall()
        table = f"sqlssj_partial_{step.name}_{self.workers}"
        for number, (low, high) in enumerate(pairwise(equal_bounds(rows, slices))):
            inputs[split] = f"FROM sqlssj_whole WHERE rowid >= {low} AND rowid < {high}"
            into = f"INSERT INTO {table}" if number else f"CREATE OR REPLACE TEMP TABLE {table} AS"
            con.execute(f"{into} {with_inputs(_changed(inputs), step.select)}")
        con.execute("DROP TABLE sqlssj_whole")
        return f"FROM {table}"

    def _with_work(self, moved: Traffic, exchange: Exchange) -> Traffic:
        stored = [feed for feed in exchange.feeds if feed.held.key]
        route = stored[0].route if stored else Shuffle(self.workers)
        buckets = len(stored[0].held.bucket_rows) if stored else self.workers
        work = self._counts.work(self._keys(exchange), math.lcm(buckets, self.workers))
        unsplit = imbalance(Shuffle(self.workers).spread(work))
        heaviest = 1.0  # with a broadcast, the work is spread like the rows that stay
        if isinstance(route, Shuffle):
            by_partition = replace(route, copied=False).spread(Shuffle(buckets).spread(work))
            heaviest = imbalance(Shuffle(self.workers).spread(by_partition))
        return replace(moved, work=sum(work), heaviest_work=heaviest, heaviest_work_unsplit=unsplit)

    def _keys(self, exchange: Exchange) -> dict[str, Key]:
        catalog, keys, types = self._counts.catalog, {}, []
        for name in exchange.keyed:
            need = exchange.step.needs[name]
            assert isinstance(need, ByKey)
            kinds = {column.lower(): kind for column, kind in catalog.columns(name).items()}
            keys[name] = need.columns
            types.append([kinds[column.lower()] for column in need.columns])
        common = tuple(map(catalog.common_type, zip(*types, strict=True)))
        return {name: Key(columns, common, 1) for name, columns in keys.items()}


def _changed(queries: Mapping[str, str]) -> dict[str, str]:
    return {name: query for name, query in queries.items() if query != f"FROM {name}"}


def _bytes(value: str, kind: DuckDBPyType, depth: int = 0) -> str:
    """SQL for the bytes that a value takes in Arrow's format."""
    if kind.id == "varchar":
        return f"(4 + coalesce(strlen({value}), 0))"
    if kind.id == "blob":
        return f"(4 + coalesce(octet_length({value}), 0))"
    if kind.id not in ("list", "array", "struct"):
        return str(_WIDTHS.get(kind.id, 8))
    children = [(name, child) for name, child in kind.children if isinstance(child, DuckDBPyType)]
    if kind.id == "struct":
        fields = (
            _bytes(f"({value}).{identifier(name)}" if name else f"({value})[{place}]", child, depth)
            for place, (name, child) in enumerate(children, 1)
        )
        return f"({' + '.join(fields)})"
    item = _bytes(f"item{depth}", children[0][1], depth + 1)
    if item.isdecimal():
        return f"(4 + {item} * coalesce(len({value}), 0))"
    return f"(4 + coalesce(list_sum(list_transform({value}, lambda item{depth}: {item})), 0))"
