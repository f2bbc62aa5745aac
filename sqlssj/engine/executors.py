"""The ways to execute a run's instructions on this machine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from sqlssj.engine.database import Database
from sqlssj.engine.meter import Meter, Reading
from sqlssj.engine.options import Runner
from sqlssj.engine.stats import profiled_bytes
from sqlssj.engine.steps import Drop, Step, fuse

T = TypeVar("T")


class Local:
    """Runs each step as it stands, whatever it needs of its inputs."""

    def __init__(self, database: Database, meter: Meter, profiled: bool) -> None:
        self._database, self._meter, self._profiled = database, meter, profiled
        self._con = database.con

    def make(self, step: Step) -> None:
        statement = step.statement(self._database.temporary)
        if step.view:
            self._con.execute(statement)
            return
        with self._measuring(step.name) as reading:
            reading.rows = self._con.execute(statement).fetchall()[0][0]

    def define(self, sql: str) -> None:
        self._con.execute(sql)

    def redefined(self) -> None:
        """Notes that macros or variables have changed by some other way than `define`."""

    def drop(self, drop: Drop) -> None:
        self._con.execute(drop.statement())

    def fetch(self, sql: str) -> list[tuple[object, ...]]:
        return self._con.execute(sql).fetchall()

    def evaluate(
        self, steps: Sequence[Step], consume: Callable[[str], T], rows: Callable[[T], int | None]
    ) -> T:
        with self._measuring(steps[-1].name) as reading:
            value = consume(fuse(steps).select)
            reading.rows = rows(value)
        return value

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _measuring(self, name: str) -> Iterator[Reading]:
        with self._meter.measuring(name) as reading:
            yield reading
            if self._profiled:
                profile = self._con.get_profiling_information()
                reading.bytes, reading.spilled_bytes = profiled_bytes(profile)


class Delegating(Local):
    """Hands each step that has inputs to a caller's `Runner`."""

    def __init__(self, database: Database, meter: Meter, profiled: bool, runner: Runner) -> None:
        super().__init__(database, meter, profiled)
        self._runner = runner

    def make(self, step: Step) -> None:
        if not step.needs:
            super().make(step)
            return
        with self._measuring(step.name) as reading:
            self._runner.make(step, self._database)
            reading.rows = self._con.execute(f"SELECT count(*) FROM {step.name}").fetchall()[0][0]

    def evaluate(
        self, steps: Sequence[Step], consume: Callable[[str], T], rows: Callable[[T], int | None]
    ) -> T:
        for step in steps:
            self.make(step)
        return super().evaluate([Step(steps[-1].name, f"FROM {steps[-1].name}")], consume, rows)
