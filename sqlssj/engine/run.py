"""One run of a job: the steps that it issues, executed when their rows are first needed."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from sqlssj.engine import step_files
from sqlssj.engine.cluster.setup import Hook, Setup
from sqlssj.engine.database import SESSION, WORKSPACE, Database
from sqlssj.engine.executors import Delegating, Local
from sqlssj.engine.failures import translated
from sqlssj.engine.meter import Meter
from sqlssj.engine.options import RunOptions, worker_counts
from sqlssj.engine.steps import Definition, Drop, Instruction, Step, fuse
from sqlssj.errors import UsageError, suggestion
from sqlssj.quoting import literal
from sqlssj.tables.inputs import Source, as_input
from sqlssj.tables.reading import read_table
from sqlssj.tables.table import Table
from sqlssj.tables.writing import write_table

if TYPE_CHECKING:
    from sqlssj.engine.spark.executor import OnSpark

ENGINES = ("local", "spark")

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
        self._meter = Meter(options)
        self.stats = self._meter.stats
        self.database = database or Database(
            options.get("connection"), options.get("threads"), options.get("memory")
        )
        self.con = self.database.con
        self._meter.interrupts.append(self.con.interrupt)
        self._issued: list[Instruction] = []
        self._pending: deque[Instruction] = deque()
        self._defined: list[Definition] = []
        self._hooks: list[Hook] = []
        self._unportable: list[str] = []
        self._spark: OnSpark | None = None
        self._local = Local(self.database, self._meter, bool(options.get("stats")))
        self._executor = self._choose_executor()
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
            self.close()
            with translated():
                raise error

    def close(self) -> None:
        """Frees the run's tables and scratch files."""
        self._executor.close()

    @property
    def distributed(self) -> bool:
        """Whether steps are planned for partitions, so that a keyed input costs a shuffle."""
        return self._executor is not self._local

    @property
    def on_spark(self) -> bool:
        return self._spark is not None

    @property
    def workers(self) -> int:
        """The number of tasks that run at a time."""
        return self._spark.workers if self._spark else 1

    @property
    def shares_scratch(self) -> bool:
        """Whether tasks can read the files in this machine's scratch folder."""
        return self._spark is None or self._spark.shares_scratch

    def read(self, source: Source, role: str) -> Table:
        """Opens a user's table. `role` names it in messages if it has no path."""
        given = as_input(source)
        if not type(given.source).__module__.startswith("pyspark."):
            return read_table(self.database, source, role)
        return self._need_spark(f"{role} is a Spark DataFrame").read(given, role)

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

    def prepare_tasks(self, hook: Hook) -> None:
        """Has each task call the picklable `hook` on its connection, as to create functions."""
        self._hooks.append(hook)

    @contextmanager
    def locally(self) -> Iterator[None]:
        """Steps issued within this make plain tables on this machine, whatever the engine."""
        self.flush()
        executor, self._executor = self._executor, self._local
        try:
            yield
            self.flush()
        finally:
            self._executor = executor
            executor.redefined()

    def produce(
        self,
        name: str,
        columns: Mapping[str, str],
        function: Callable[[T], Iterable[Any]],
        pieces: Sequence[T],
    ) -> None:
        """Makes a table on Spark from the Arrow batches of `function`, one task for each piece."""
        self.flush()
        with self._meter.working(name):
            self._need_spark(f"{name} is made by tasks").produce(name, columns, function, pieces)
        self._unportable.append(f"the table {name}")

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """Small statistics to plan or report from. They are no part of the exported script."""
        self.flush()
        with self._meter.working("statistics"):
            return self._executor.fetch(sql)

    def fetch_row(self, sql: str) -> tuple[Any, ...]:
        return self.fetch(sql)[0]

    def flush(self) -> None:
        """Executes all that has been issued."""
        self._meter.waiting = sum(map(_makes_table, self._pending))
        while self._pending:
            instruction = self._pending[0]
            with self._meter.working(getattr(instruction, "name", "statistics")):
                match instruction:
                    case Step():
                        self._executor.make(instruction)
                    case Definition(sql):
                        self._executor.define(sql)
                        self._defined.append(instruction)
                    case Drop():
                        self._executor.drop(instruction)
            self._meter.waiting -= _makes_table(self._pending.popleft())

    def evaluate(
        self, steps: tuple[Step, ...], consume: Callable[[str], T], rows: Callable[[T], int | None]
    ) -> T:
        """Hands `consume` a query for the last of `steps`, which run locally as one statement."""
        self.flush()
        with self._meter.working(steps[-1].name):
            return self._executor.evaluate(steps, consume, rows)

    def dataframe(self, steps: tuple[Step, ...]) -> Any:
        """The rows of the last of `steps`, left on the cluster as a Spark DataFrame."""
        self.flush()
        with self._meter.working(steps[-1].name):
            return self._need_spark("The rows are wanted as a Spark DataFrame").dataframe(steps)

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

    def _need_spark(self, reason: str) -> "OnSpark":
        if self._spark is None:
            raise UsageError(f"{reason}, so the job must run on Spark: pass spark=session.")
        return self._spark

    def _choose_executor(self) -> Local:
        options, profiled = self._options, bool(self._options.get("stats"))
        engine, workers = options.get("engine", "local"), worker_counts(options.get("workers"))
        if not isinstance(engine, str):
            return Delegating(self.database, self._meter, profiled, engine)
        if engine not in ENGINES:
            raise UsageError(f"Unknown engine {engine!r}. {suggestion(engine, ENGINES)}")
        on_spark = engine == "spark" or options.get("spark") is not None
        if options.get("master") and not on_spark:
            raise UsageError("--master names a Spark cluster. Add --engine spark.")
        if not on_spark and not workers:
            return self._local

        from sqlssj.engine.cluster.catalog import Catalog
        from sqlssj.engine.cluster.forecast import Forecast

        catalog = Catalog(self.database, partial(Setup.of, self.con, self._defined, self._hooks))
        if not on_spark:
            return Forecast(catalog, self._meter, profiled, workers)

        from sqlssj.engine.spark.executor import OnSpark
        from sqlssj.engine.spark.session import open_backend

        backend = open_backend(options.get("spark"), options.get("master"), profiled)
        self._spark = OnSpark(catalog, self._meter, backend, options)
        return self._spark


def _makes_table(instruction: Instruction) -> bool:
    return isinstance(instruction, Step) and not instruction.view
