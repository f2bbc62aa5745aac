"""What the graph commands share: a run, and one memory budget for its SQL and its walks."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from types import TracebackType
from typing import Any, Self, Unpack

from sqlssj.engine import step_files
from sqlssj.engine.options import RunOptions, memory_bytes
from sqlssj.engine.progress import showing
from sqlssj.engine.run import Run
from sqlssj.engine.stats import StepStats
from sqlssj.engine.steps import Drop, Step
from sqlssj.errors import InputError, ResourceError, UsageError
from sqlssj.graph.settings import Resources
from sqlssj.graph.spool import Batch, Spool

# DuckDB holds more than it counts, and cannot sort or join at all in much less than the floor.
SQL_SHARE = 0.6
SQL_OVERHEAD = 50 * 10**6
SQL_FLOOR = 40 * 10**6
SQL_BYTES_PER_THREAD = 64 * 10**6
HASH_SHARE = 0.25  # a hash table doubles before it sees that it should have spilled


class GraphOptions(RunOptions, total=False):
    source_column: str | None
    target_column: str | None
    blocks: int | None
    schedule: str
    straggler: float


class Job(Run):
    """SQL and walks take turns, so each may use most of the budget.

    Within `with`, its steps run on this machine. Only a job that `spreads` may be given to Spark.
    """

    def __init__(self, spreads: bool = False, /, **options: Unpack[GraphOptions]) -> None:
        if not spreads and (options.get("engine") == "spark" or options.get("spark") is not None):
            raise UsageError("Of the graph commands only `walk` runs on Spark. Run this locally.")
        given: dict[str, Any] = dict(options)
        self.end_columns = given.pop("source_column", None), given.pop("target_column", None)
        tuning = {n: given.pop(n) for n in ("blocks", "schedule", "straggler") if n in given}
        resources = Resources(**tuning)
        super().__init__(**given)
        limit, threads = self.con.execute(
            "SELECT current_setting('memory_limit'), current_setting('threads')"
        ).fetchall()[0]
        if (memory := options.get("memory")) is None:
            self.sql_memory, self.sql_threads = memory_bytes(limit), int(threads)
            budget = self.sql_memory // 2
        else:
            budget = memory_bytes(memory)
            self.sql_memory = max(int(min(budget * SQL_SHARE, budget - SQL_OVERHEAD)), SQL_FLOOR)
            self.sql_threads = min(threads, max(1, self.sql_memory // SQL_BYTES_PER_THREAD))
            self.con.execute(
                f"SET memory_limit = '{self.sql_memory}B'; SET threads = {self.sql_threads}; "
                "SET enable_external_file_cache = false; SET streaming_buffer_size = '1MB'"
            )
            self.limit_operators(HASH_SHARE)
        self.resources = replace(resources, memory=budget, threads=threads)
        self._scope = ExitStack()

    def __enter__(self) -> Self:
        if self.on_spark or self._options.get("workers"):
            self._scope.enter_context(self.locally())
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with _file_faults():
            self._scope.__exit__(kind, error, traceback)
            super().__exit__(kind, error, traceback)

    @property
    def task_resources(self) -> Resources:
        """What one task on Spark may use."""
        from sqlssj.engine.spark.storing import TASK_MEMORY

        memory = memory_bytes(self._options.get("memory") or TASK_MEMORY)
        return replace(self.resources, memory=memory, threads=self._options.get("threads") or 1)

    @property
    def chunk_rows(self) -> int:
        """How many rows of a few numbers to hold at a time, as they pass to or from SQL."""
        return min(max(self.resources.memory // 1000, 2**10), 2**18)

    def limit_operators(self, share: float) -> None:
        """Under a budget, has each operator spill at this share of SQL's memory."""
        if self._options.get("memory") is not None:
            self.con.execute(f"SET operator_memory_limit = '{int(self.sql_memory * share)}B'")

    def include_steps(self, name: str, stored: bool = False) -> None:
        """Issues a step file. If `stored`, its views are made as tables."""
        for each in step_files.load(f"queries/graph/steps/{name}.sql"):
            self.issue(replace(each, view=False) if stored and isinstance(each, Step) else each)

    def free(self, *names: str) -> None:
        """Drops those of these steps that were last issued as tables."""
        made = {each.name: each for each in self._issued if isinstance(each, Step)}
        self.issue(*(Drop(name) for name in names if name in made and not made[name].view))
        self.flush()

    def all_but_last(self, name: str) -> Step:
        """Issues a step file's statements but for the last, which it gives."""
        *earlier, last = step_files.load(f"queries/graph/steps/{name}.sql")
        self.issue(*earlier)
        assert isinstance(last, Step)
        return last

    @contextmanager
    def spooling(self, name: str) -> Iterator[Callable[[Batch], None]]:
        """Collects one or more batches, as an input that steps can then read as `name`."""
        file = self.database.scratch_file(f"{name}.parquet")
        with Spool(file) as spool:
            yield spool.add
        label = f"the walks' table of {name.replace('_', ' ')}"
        self.source(name, replace(self.read(file, name), label=label, portable=False))

    @contextmanager
    def walking(self, name: str) -> Iterator[None]:
        """Times a stage that is not SQL, shows its progress and reports what its walks cost."""
        self.flush()
        start, measures = time.perf_counter(), self.resources.measures
        with ExitStack() as stack:
            if self._options.get("progress"):
                stack.enter_context(showing(lambda: f"{name}: {measures.steps:,} steps", start))
            with _file_faults():
                yield
        self.stats.steps.append(StepStats(name, time.perf_counter() - start))
        self.stats.plan.update(measures.report())


@contextmanager
def _file_faults() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(
            "The stored graph was replaced or removed while in use. Run this again."
        ) from error
    except OSError as error:
        raise ResourceError(
            f"Cannot write scratch files: {error.strerror or error}. "
            "Free some disk, or set TMPDIR to a larger one."
        ) from error
