"""One run of a job: the steps that it issues, executed when their rows are first needed."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TypeVar, Unpack

from sqlssj.engine import step_files
from sqlssj.engine.database import SESSION, WORKSPACE, Database
from sqlssj.engine.failures import translated
from sqlssj.engine.options import Runner, RunOptions
from sqlssj.engine.progress import showing
from sqlssj.engine.stats import Stats, StepStats, profiled_bytes
from sqlssj.engine.steps import Definition, Drop, Instruction, Step, fuse
from sqlssj.errors import UsageError, suggestion
from sqlssj.quoting import literal
from sqlssj.tables.inputs import Source
from sqlssj.tables.reading import read_table
from sqlssj.tables.table import Table
from sqlssj.tables.writing import write_table

T = TypeVar("T")


class Run:
    """A job's private workspace.

    Use it in `with`: DuckDB's errors become ours, and a failure frees the workspace at once.
    After success it lives for as long as a `Result` refers to it.
    """

    def __init__(self, database: Database | None = None, /, **options: Unpack[RunOptions]) -> None:
        for name in options.keys() - RunOptions.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        self._options = options
        self._runner = _runner(options.get("engine", "local"))
        self.database = database or Database(
            options.get("connection"), options.get("threads"), options.get("memory")
        )
        self.con = self.database.con
        self.stats = Stats()
        self._issued: list[Instruction] = []
        self._pending: deque[Instruction] = deque()
        self._unportable: list[str] = []
        self._started = time.perf_counter()
        if options.get("stats"):
            self.con.execute("SET enable_profiling = 'no_output'")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None:
            self.database.close()
            with translated():
                raise error

    @property
    def distributed(self) -> bool:
        """Whether steps run on partitions, so that a keyed input costs a shuffle."""
        return self._runner is not None

    def read(self, source: Source, role: str) -> Table:
        """Opens a user's table. `role` names it in messages if it has no path."""
        return read_table(self.database, source, role)

    def source(self, name: str, table: Table) -> None:
        """Makes `table` an input that steps can read as `name`."""
        if not table.portable:
            if stage := self._options.get("stage"):
                file = Path(stage).absolute() / (name.strip('"') + ".parquet")
                file.parent.mkdir(parents=True, exist_ok=True)
                write_table(self.database, table.select, file)
                table = replace(table, select=self.read(file, name).select)
            else:
                self._unportable.append(table.label)
        self.issue(Step(name, table.select, about=f"Input: {table.label}", view=True))

    def set(self, **variables: object) -> None:
        """Sets what `getvariable()` gives. Views read a variable when they are used."""
        lines = (f"SET VARIABLE {name} = {literal(value)};" for name, value in variables.items())
        self.issue(Definition("\n".join(lines)))

    def include(self, *files: str) -> None:
        """Issues the statements of step files, named by their paths in the repository."""
        for file in files:
            self.issue(*step_files.load(file))

    def issue(self, *instructions: Instruction) -> None:
        self._issued += instructions
        self._pending += instructions

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """Small statistics to plan or report from. They are no part of the exported script."""
        self.flush()
        with self._working("statistics"):
            return self.con.execute(sql).fetchall()

    def fetch_row(self, sql: str) -> tuple[Any, ...]:
        return self.fetch(sql)[0]

    def flush(self) -> None:
        """Executes all that has been issued."""
        while self._pending:
            match self._pending[0]:
                case Step() as step:
                    self._make(step)
                case Definition(sql):
                    with self._working("statistics"):
                        self.con.execute(sql)
                case Drop() as drop:
                    self.con.execute(drop.statement())
            self._pending.popleft()

    def evaluate(
        self, steps: tuple[Step, ...], consume: Callable[[str], T], rows: Callable[[T], int | None]
    ) -> T:
        """Hands `consume` a query for the last of `steps`, which run locally as one statement."""
        self.flush()
        if self._runner is None:
            select = fuse(steps).select
        else:
            for step in steps:
                self._make(step)
            select = f"FROM {steps[-1].name}"
        with self._measuring(steps[-1].name) as record:
            value = consume(select)
            record(rows(value))
        return value

    def script(self, *last: Step) -> str:
        """All that has been issued and then the query of `last`, for the stock `duckdb` shell."""
        if self._unportable:
            raise UsageError(
                f"The duckdb shell cannot read {self._unportable[0]} as it is. "
                "Add --stage DIR to write it there as Parquet."
            )
        statements = [each.sql if isinstance(each, Definition) else each.statement()
                      for each in self._issued]  # fmt: skip
        ending = [fuse(last).query()] if last else []
        return "\n\n".join([f"{SESSION}\n{WORKSPACE}", *statements, *ending]) + "\n"

    def _make(self, step: Step) -> None:
        if self._runner is not None and step.needs:
            with self._measuring(step.name) as record:
                self._runner.make(step, self.database)
                record(self.con.execute(f"SELECT count(*) FROM {step.name}").fetchall()[0][0])
        elif step.view:
            with translated():
                self.con.execute(step.statement(self.database.temporary))
        else:
            with self._measuring(step.name) as record:
                record(self.con.execute(step.statement(self.database.temporary)).fetchall()[0][0])

    @contextmanager
    def _measuring(self, name: str) -> Iterator[Callable[[int | None], None]]:
        start = time.perf_counter()

        def record(rows: int | None) -> None:
            seconds = time.perf_counter() - start
            profiled = self._options.get("stats")
            sizes = profiled_bytes(self.con.get_profiling_information()) if profiled else ()
            self.stats.steps.append(StepStats(name, seconds, rows, *sizes))

        with self._working(name):
            yield record

    def _working(self, name: str) -> AbstractContextManager[object]:
        def describe() -> str:
            done = len(self.stats.steps)
            waiting = sum(isinstance(each, Step) and not each.view for each in tuple(self._pending))
            return f"step {done + 1} of {done + waiting + 1}: {name}"

        stack = ExitStack()
        stack.enter_context(translated())
        shown = self._options.get("progress")
        stack.enter_context(showing(describe, self._started) if shown else nullcontext())
        return stack


def _runner(engine: str | Runner) -> Runner | None:
    if not isinstance(engine, str):
        return engine
    if engine != "local":
        raise UsageError(f"Unknown engine {engine!r}. {suggestion(engine, ['local'])}")
    return None
