"""Executes a run's instructions on a cluster. The driver keeps only the columns of each table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any, TypeVar

import numpy
import pyarrow

from sqlssj.engine.cluster.catalog import Catalog
from sqlssj.engine.cluster.planner import Planner
from sqlssj.engine.cluster.setup import statements
from sqlssj.engine.cluster.stages import Columns, Held, Stage, declared, padded, with_inputs
from sqlssj.engine.executors import Local
from sqlssj.engine.meter import Meter, Reading
from sqlssj.engine.options import RunOptions
from sqlssj.engine.spark.blocks import chunks, insert, unpack
from sqlssj.engine.spark.storing import Backend, Storing
from sqlssj.engine.spark.task import FunctionTask
from sqlssj.engine.steps import Drop, Step
from sqlssj.quoting import literal
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Table, describe

T = TypeVar("T")


class OnSpark(Local):
    def __init__(
        self, catalog: Catalog, meter: Meter, backend: Backend, options: RunOptions
    ) -> None:
        super().__init__(catalog.database, meter, profiled=False)
        self._catalog, self._backend = catalog, backend
        self._cluster = Storing(catalog, meter.moves, backend, options)
        self._tables: dict[str, Held] = {}
        self._numbers = count(1)
        self.workers, self.shares_scratch = self._cluster.workers, backend.shares_scratch
        meter.interrupts.append(backend.cancel)

    def make(self, step: Step) -> None:
        if step.view:
            super().make(step)
            self._forget(step.name)
            self._catalog.views[step.name] = step
            return
        with self._planning() as planner, self._meter.measuring(step.name) as reading:
            self._keep(self._stored(planner.plan(step), reading))

    def define(self, sql: str) -> None:
        for statement, assignment in statements(sql):
            if assignment:
                with self._answering(assignment.query) as query:
                    super().define(f"SET VARIABLE {assignment.variable} = ({query}\n)")
            else:
                super().define(statement)
            self.redefined()

    def redefined(self) -> None:
        self._catalog.redefined()

    def drop(self, drop: Drop) -> None:
        if drop.name in self._tables:
            self._con.execute(f"DROP VIEW {drop.name}")
        else:
            super().drop(drop)
        self._forget(drop.name)

    def fetch(self, sql: str) -> list[tuple[object, ...]]:
        with self._answering(sql) as query:
            return super().fetch(query)

    def evaluate(
        self, steps: Sequence[Step], consume: Callable[[str], T], rows: Callable[[T], int | None]
    ) -> T:
        with self._planning(steps) as planner, self._meter.measuring(steps[-1].name) as reading:
            held = self._stored(planner.plan(steps[-1]), reading)
            with self._pulled(held) as query:
                value = consume(query)
            reading.rows = rows(value)
        return value

    def dataframe(self, steps: Sequence[Step]) -> Any:
        with self._planning(steps) as planner, self._meter.measuring(steps[-1].name) as reading:
            held = self._stored(planner.plan(steps[-1]), reading)
            return self._backend.to_frame(held.data, held.columns)

    def read(self, source: Input, role: str) -> Table:
        """Keeps a DataFrame's rows as a table, so that every step sees the same ones."""
        name = f"spark_input_{next(self._numbers)}"
        with self._meter.working(role), self._meter.measuring(role) as reading:
            empty, data, report = self._backend.from_frame(source.source)
            relation = self._con.from_arrow(empty)
            columns = dict(zip(relation.columns, map(str, relation.types), strict=True))
            self._keep(held := self._cluster.held(name, columns, data, report))
            reading.rows, reading.bytes = held.rows, held.bytes
        return Table(f"the {role} table", f"FROM {name}", columns, portable=False, options=source)

    def produce(
        self,
        name: str,
        columns: Columns,
        function: Callable[[T], Iterable[pyarrow.RecordBatch]],
        pieces: Sequence[T],
    ) -> None:
        with self._meter.measuring(name) as reading:
            columns = describe(self._con, f"SELECT {padded(columns)}")
            done = self._backend.run(FunctionTask(function, pieces), max(1, len(pieces)), ())
            self._keep(held := self._cluster.held(name, columns, *done))
            reading.rows, reading.bytes = held.rows, held.bytes

    def close(self) -> None:
        self._tables.clear()
        self._release()
        super().close()

    @contextmanager
    def _planning(self, ending: Sequence[Step] = ()) -> Iterator[Planner]:
        with self._catalog.planning(ending):
            yield Planner(
                self._catalog, self._cluster, self._tables, self.workers, self.shares_scratch
            )
        self._release()

    def _release(self) -> None:
        self._backend.release(keep=[held.data for held in self._tables.values()])

    def _stored(self, stage: Stage, reading: Reading) -> Held:
        before = self._cluster.spilled_bytes
        held = self._cluster.store(stage)
        reading.rows, reading.bytes = held.rows, held.bytes
        if self._cluster.profiled:
            reading.spilled_bytes = self._cluster.spilled_bytes - before
        return held

    def _keep(self, held: Held) -> None:
        """The driver gets a view that can be described, and that fails rather than seem empty."""
        fault = literal(f"The rows of {held.name} are on the cluster.")
        select = f"SELECT {padded(held.columns)} FROM (SELECT 1) WHERE error({fault})"
        super().make(Step(held.name, select, view=True))
        self._forget(held.name)
        self._tables[held.name] = held
        self._catalog.tables.add(held.name)

    def _forget(self, name: str) -> None:
        self._catalog.forget(name)
        self._tables.pop(name, None)

    @contextmanager
    def _answering(self, sql: str) -> Iterator[str]:
        """A query that the driver can run in place of one over the cluster's tables."""
        with self._planning() as planner, ExitStack() as stack:
            needed = planner.statistics(sql)
            if isinstance(needed, Stage):
                yield stack.enter_context(self._pulled(self._cluster.store(needed)))
            else:
                copies = {
                    name: f"SELECT {padded(self._catalog.columns(name), held.columns)} "
                    f"FROM ({stack.enter_context(self._pulled(held))})"
                    for name, held in needed.items()
                }
                yield with_inputs(copies, sql)
        self._meter.record_moves()

    @contextmanager
    def _pulled(self, held: Held) -> Iterator[str]:
        """A query for a copy of the rows on the driver, where it spills like any table."""
        table, start = f"sqlssj_pulled_{next(self._numbers)}", 0
        columns: Mapping[str, str] = {**held.columns, "sqlssj_place": "BIGINT"}
        self._con.execute(f"CREATE TEMP TABLE {table} ({declared(columns)})")
        for rows in chunks(map(unpack, self._backend.get(held.data, held.bytes))):
            places = pyarrow.array(numpy.arange(start, start := start + len(rows)))
            insert(self._con, table, rows.append_column("sqlssj_place", places))
        order = " ORDER BY sqlssj_place" if len(held.partition_rows) == 1 else ""
        yield f"SELECT * EXCLUDE (sqlssj_place) FROM {table}{order}"
        self._con.execute(f"DROP TABLE {table}")
