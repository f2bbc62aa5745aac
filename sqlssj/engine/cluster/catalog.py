"""What is known of a run's steps before they run: their columns, and how they use their inputs."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import duckdb

from sqlssj.engine.cluster.lineage import OPTIMISERS, Lineage, trace
from sqlssj.engine.cluster.scans import Scan, find_scans, row_by_row
from sqlssj.engine.cluster.setup import Setup
from sqlssj.engine.cluster.stages import Columns, declared, listed
from sqlssj.engine.database import Database
from sqlssj.engine.steps import ANYHOW, WHOLE, Step, fuse
from sqlssj.quoting import literal
from sqlssj.tables.table import describe

T = TypeVar("T")
_NOT_FINITE = re.compile(r'("(?:[^"\\]++|\\.)*+")|-?(?i:infinity|inf|nan)')
_PARSE = "SELECT json_serialize_sql(?)"


class Catalog:
    """It asks a database of its own, which like a task's has the run's macros but no tables."""

    def __init__(self, database: Database, setup: Callable[[], Setup]) -> None:
        self.database = database
        self.views: dict[str, Step] = {}  # with the steps that end a job, while they are planned
        self.tables: set[str] = set()  # made on the cluster
        self._make_setup = setup
        self._ending: Sequence[Step] = ()
        self._known: dict[object, Any] = {}

    @cached_property
    def setup(self) -> Setup:
        return self._make_setup()

    def redefined(self) -> None:
        """Forgets the macros and variables."""
        self.__dict__.pop("setup", None)
        self.__dict__.pop("_blank", None)

    def forget(self, name: str) -> None:
        self.views.pop(name, None)
        self.tables.discard(name)

    @contextmanager
    def planning(self, ending: Sequence[Step] = ()) -> Iterator[None]:
        """Within this, nothing is redefined, and `ending` are steps that were never issued."""
        views, self._ending = self.views, ending
        self.views = views | {step.name: step for step in ending}
        try:
            yield
        finally:
            self.views, self._ending, self._known = views, (), {}

    def query(self, name: str) -> str:
        """The driver's query for a table."""
        for place, step in enumerate(self._ending):
            if step.name == name:
                return fuse(self._ending[: place + 1]).select
        return f"FROM {name}"

    def columns(self, name: str) -> Columns:
        return self._once(name, lambda: describe(self.database.con, self.query(name)))

    def output(self, step: Step) -> Columns:
        if self.views.get(step.name) is step:
            return self.columns(step.name)
        return describe(self.database.con, step.select)

    def common_type(self, types: Iterable[str]) -> str:
        first, *others = dict.fromkeys(types)
        if not others:
            return first
        nulls = ", ".join(f"NULL::{kind}" for kind in [first, *others])
        return str(self._blank.con.execute(f"SELECT typeof(coalesce({nulls}))").fetchall()[0][0])

    def mentioned(self, sql: str) -> list[str]:
        """The steps that `sql` names as tables."""
        parse = self.database.con.execute
        tree = self._once(("tree", sql), lambda: parse(_PARSE, [sql]).fetchall()[0][0])
        named = {name.lower() for name in re.findall(r'"table_name":"(\w+)"', tree)}
        return [name for name in [*self.views, *sorted(self.tables)] if name.lower() in named]

    def with_needs(self, step: Step) -> Step:
        """A step that declares no needs may still read a table that is on the cluster."""
        names = [] if step.needs else [n for n in self.mentioned(step.select) if n != step.name]
        if not any(map(self.on_cluster, names)):
            return step
        step = replace(step, needs=dict.fromkeys(names, WHOLE))
        lineage = self.lineage(step, self.output(step))
        return replace(step, needs={n: ANYHOW if {n} == lineage.linear else WHOLE for n in names})

    def on_cluster(self, name: str) -> bool:
        """Whether the table's rows are made by tasks, rather than read from a source."""
        view = self.views.get(name)
        return name in self.tables or bool(view and self.with_needs(view).needs)

    def lineage(self, step: Step, wanted: Iterable[str]) -> Lineage:
        """How the step's columns `wanted` come about."""
        select = f"SELECT {listed(wanted)} FROM ({step.select}\n)"
        return self._once((select, *step.needs), lambda: self._trace(select, list(step.needs)))

    def portable(self, step: Step, shares_scratch: bool) -> bool:
        """Whether tasks can read what a step without inputs reads."""
        if not shares_scratch and self.database.in_scratch(step.select):
            return False
        try:
            self._blank.con.sql(step.select)
        except duckdb.CatalogException:
            return False
        return True

    def scans(self, step: Step) -> tuple[list[Scan], bool]:
        """The files that a portable step reads, and whether tasks can share them out."""
        con = self._blank.con
        return self._once(
            ("scans", step.select),
            lambda: (find_scans(con, step.select), row_by_row(con, step.select)),
        )

    @cached_property
    def _blank(self) -> Database:
        blank = Database(threads=1)
        self.setup.apply(blank.con)
        names = blank.con.execute("FROM duckdb_optimizers()").fetchall()
        others = ",".join(name for (name,) in names if name not in OPTIMISERS)
        blank.con.execute(f"SET disabled_optimizers = {literal(others)}")
        return blank

    def _trace(self, select: str, inputs: list[str]) -> Lineage:
        con = self._blank.con
        tables = (f"CREATE TABLE {name} ({declared(self.columns(name))});" for name in inputs)
        con.execute(f"BEGIN; {' '.join(tables)}")
        try:
            [(text,)] = con.execute(
                "SELECT json_serialize_plan(?, optimize := true)", [select]
            ).fetchall()
        finally:
            con.execute("ROLLBACK")
        if re.search(
            r"[:,\[]-?(?i:inf|nan)", text
        ):  # DuckDB writes these numbers bare, unlike JSON
            text = _NOT_FINITE.sub(lambda found: found[1] or "null", text)
        report = json.loads(text)
        if report["error"]:  # not every function can be serialised
            return Lineage({name: frozenset(self.columns(name)) for name in inputs})
        return trace(report["plans"][0])

    def _once(self, key: object, compute: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = compute()
        value: T = self._known[key]
        return value
