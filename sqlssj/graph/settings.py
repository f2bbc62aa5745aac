"""What decides a walk, and what only decides how it is computed."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Self

from numpy.typing import NDArray

from sqlssj.errors import ResourceError, UsageError, suggestion

Array = NDArray[Any]

MOST_STEPS = 1_000_000
MOST_WALKS = 10**12
MOST_BLOCKS = 4096
# Rejection sampling takes up to this many trials a step, times that again on the worst graphs.
MOST_BIAS = 1000
SCHEDULES = ("asynchronous", "synchronous")


@dataclass(frozen=True, eq=False)
class WalkSettings:
    """A walk depends on these, the graph and its id, and on nothing else.

    Walk w starts at `starts[w // repeat % len(starts)]`. These are vertex numbers; None is all.
    """

    steps: int | None  # None: until it stops
    seed: int = 0
    p: float = 1.0
    q: float = 1.0
    stop: float = 0.0
    restart: float = 0.0
    starts: Array | None = None
    repeat: int = 1

    def __post_init__(self) -> None:
        if self.steps is not None or not self.stop:
            check_count("--steps", self.steps, 0, MOST_STEPS)
        check_count("--seed", self.seed, -(2**63), 2**64 - 1)
        check_number("--p", self.p, 1 / MOST_BIAS, MOST_BIAS)
        check_number("--q", self.q, 1 / MOST_BIAS, MOST_BIAS)
        check_number("--stop", self.stop, 0, 1)
        check_number("--restart", self.restart, 0, 1)

    @property
    def second_order(self) -> bool:
        return self.p != 1 or self.q != 1

    @property
    def mean_visits(self) -> int:
        """A bound on the mean number of vertices in a walk."""
        most = math.inf if self.steps is None else self.steps + 1
        return math.ceil(min(most, 1 / self.stop if self.stop else math.inf))


@dataclass
class Measures:
    """What the walks cost, in GraphWalker's terms (Wang et al. 2020)."""

    steps: int = 0
    blocks: int = 1
    resident_blocks: int = 1
    loads: int = 0
    edges_loaded: int = 0
    spilled_bytes: int = 0

    def report(self) -> dict[str, object]:
        return {
            "steps taken": self.steps,
            "blocks": self.blocks,
            "resident blocks": self.resident_blocks,
            "block loads": self.loads,
            "steps per load": self.steps // max(self.loads, 1),
            "I/O utilisation": round(self.steps / max(self.edges_loaded, 1), 4),
            "pool bytes spilled": self.spilled_bytes,
        }


@dataclass(frozen=True)
class Resources:
    """What walking may use, and how it goes about a graph that does not fit."""

    memory: int = 2**31  # bytes
    threads: int = os.cpu_count() or 1
    blocks: int | None = None  # None: one if the graph fits, else chosen from the number of walks
    schedule: str = SCHEDULES[0]
    straggler: float = 0.2
    measures: Measures = field(default_factory=Measures)

    def __post_init__(self) -> None:
        if self.blocks is not None:
            check_count("--blocks", self.blocks, 1, MOST_BLOCKS)
        if self.schedule not in SCHEDULES:
            raise UsageError(
                f"Unknown schedule {self.schedule!r}. {suggestion(self.schedule, SCHEDULES)}"
            )
        check_number("--straggler", self.straggler, 0, 1)

    def share(self, fraction: float) -> int:
        return int(self.memory * fraction)

    def less(self, size: int, holding: str) -> Self:
        """What is left once `size` bytes are held throughout."""
        if size > self.memory / 2:
            raise ResourceError(f"{holding} take {size:,} bytes. Raise --memory past twice that.")
        return replace(self, memory=self.memory - size)


def check_count(option: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise UsageError(
            f"{option} takes a whole number from {least:,} to {most:,}, not {value!r}."
        )


def check_number(option: str, value: object, least: float, most: float) -> None:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise UsageError(f"{option} takes a number from {least:g} to {most:g}, not {value!r}.")


def pieces(whole: range, size: int) -> Iterator[range]:
    return (whole[first : first + size] for first in range(0, len(whole), size))
