"""Watches a run's work: translates its failures, shows its progress, times it and limits it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from sqlssj.engine.failures import stoppable, translated
from sqlssj.engine.options import RunOptions
from sqlssj.engine.progress import showing
from sqlssj.engine.stats import Moves, Stats, StepStats
from sqlssj.engine.time_limit import TimeLimit


@dataclass
class Reading:
    """What the body of `Meter.measuring` learns about its step."""

    rows: int | None = None
    bytes: int | None = None
    spilled_bytes: int | None = None


class Meter:
    def __init__(self, options: RunOptions) -> None:
        self.stats = Stats()
        self.moves: Moves = {}  # reported, but not yet in the statistics
        self.waiting = 0  # steps that are issued and not yet done
        self.interrupts: list[Callable[[], None]] = []
        seconds = options.get("time_limit")
        self._limit = None if seconds is None else TimeLimit(seconds)
        self._progress = options.get("progress")
        self._started = time.perf_counter()

    @contextmanager
    def working(self, name: str) -> Iterator[None]:
        def describe() -> str:
            done = len(self.stats.steps)
            return f"step {done + 1} of {done + self.waiting + 1}: {name}"

        with ExitStack() as stack:
            stack.enter_context(stoppable(self._interrupt))
            if self._limit:
                stack.enter_context(self._limit.spending(self._interrupt))
            stack.enter_context(translated())
            if self._progress:
                stack.enter_context(showing(describe, self._started))
            yield

    @contextmanager
    def measuring(self, name: str) -> Iterator[Reading]:
        start, reading = time.perf_counter(), Reading()
        yield reading
        seconds = time.perf_counter() - start
        own = self.moves.pop(name, {})
        self.record_moves()
        self.stats.steps.append(StepStats(name, seconds, **vars(reading), traffic=own))

    def record_moves(self) -> None:
        """Lists the steps that moved rows while running inside another."""
        self.stats.steps += (StepStats(name, 0, traffic=each) for name, each in self.moves.items())
        self.moves.clear()

    def _interrupt(self) -> None:
        for interrupt in self.interrupts:
            interrupt()
