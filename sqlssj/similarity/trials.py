"""One algorithm at one threshold, on sets that are ready: its time and what it would move."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Unpack

from sqlssj.engine.database import Database
from sqlssj.engine.options import RunOptions
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.time_limit import TimeLimitError
from sqlssj.errors import ResourceError
from sqlssj.similarity.algorithms import Algorithm
from sqlssj.similarity.matching import define_measure, find_candidates, verify
from sqlssj.similarity.measures import Measure
from sqlssj.similarity.output import COUNTING
from sqlssj.similarity.sql_files import include

_OBJECTS = """
SELECT table_name, if(table_type = 'VIEW', 'VIEW', 'TABLE') FROM information_schema.tables
WHERE table_catalog IN (current_database(), 'temp')"""


@dataclass(frozen=True)
class Trial:
    """A row of `compare_algorithms`."""

    algorithm: str
    threshold: float
    workers: int
    status: str  # "ok", or why there are no figures
    seconds: float | None = None
    pairs: int | None = None
    candidates: int | None = None
    replication: float | None = None  # rows sent to the join, per set
    shuffled_bytes: int | None = None
    straggler: float | None = None  # by the algorithm's own keys
    straggler_balanced: float | None = None  # once heavy keys are split, as on Spark


@dataclass(frozen=True)
class Bench:
    """A workspace that holds `sets`."""

    database: Database
    measure: Measure
    two_sided: bool
    workers: Sequence[int]
    time_limit: float

    def trials(self, algorithm: Algorithm, threshold: Fraction) -> list[Trial]:
        """A row for each number of workers. Accounting takes time, so it has a run of its own."""
        try:
            with self._run(time_limit=self.time_limit) as run:
                start = time.perf_counter()
                pairs = self._count(run, algorithm, threshold)
                seconds = time.perf_counter() - start
                candidates, sent, sets = run.con.execute(
                    "SELECT (SELECT count(*) FROM candidates), "
                    "(SELECT count(*) FROM probes) + (SELECT count(*) FROM postings), "
                    "(SELECT count(*) FROM sets)"
                ).fetchall()[0]
            timed = Trial(
                algorithm.name, float(threshold), 1, "ok", seconds, pairs, candidates,
                sent / max(sets, 1),
            )  # fmt: skip
            if not self.workers:
                return [timed]
            with self._run(workers=self.workers) as run:
                self._count(run, algorithm, threshold)
                return [_with_traffic(timed, run, workers) for workers in self.workers]
        except ResourceError as error:
            status = "time limit" if isinstance(error, TimeLimitError) else "out of room"
            return self.without_figures(algorithm, threshold, status)

    def without_figures(
        self, algorithm: Algorithm, threshold: Fraction, status: str
    ) -> list[Trial]:
        return [Trial(algorithm.name, float(threshold), n, status) for n in self.workers or [1]]

    def _count(self, run: Run, algorithm: Algorithm, threshold: Fraction) -> int:
        include(run, "unweighted")
        define_measure(run, self.measure, threshold, self.two_sided)
        find_candidates(run, algorithm)
        verify(run)
        return Result(run, counting=COUNTING).count()

    @contextmanager
    def _run(self, **options: Unpack[RunOptions]) -> Iterator[Run]:
        """A run that leaves the workspace as it found it, also when it fails."""
        con = self.database.con
        before = set(con.execute(_OBJECTS).fetchall())
        try:
            yield Run(self.database, **options)
        finally:
            for name, kind in set(con.execute(_OBJECTS).fetchall()) - before:
                con.execute(f"DROP {kind} {name}")


def _with_traffic(timed: Trial, run: Run, workers: int) -> Trial:
    # The first join of the run is that of the probes with the postings.
    steps = [
        step for step in run.stats.steps if step.step in ("meetings", "parts", "prefix_meetings")
    ]
    join = steps[0].traffic[workers]
    return replace(
        timed,
        workers=workers,
        shuffled_bytes=run.stats.traffic(workers).moved_bytes,
        straggler=join.heaviest_work_unsplit,
        straggler_balanced=join.heaviest_work,
    )
