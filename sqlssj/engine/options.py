"""The options that every job takes."""

import re
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypedDict

from sqlssj.errors import UsageError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from sqlssj.engine.database import Database
    from sqlssj.engine.steps import Step

LEAST_MEMORY = 10**6
MOST_WORKERS = 10_000


class Runner(Protocol):
    """Runs steps on partitions of their inputs, in place of the local engine."""

    def make(self, step: "Step", database: "Database") -> None:
        """Leaves the step's rows readable under its name in `database`."""


class RunOptions(TypedDict, total=False):
    threads: int | None
    memory: str | None
    connection: "DuckDBPyConnection | None"
    engine: str | Runner
    spark: Any  # a SparkSession
    master: str | None
    workers: int | Sequence[int] | None
    time_limit: float | None
    stage: str | PathLike[str] | None
    stats: bool
    progress: bool


def worker_counts(workers: int | Sequence[int] | None) -> list[int]:
    counts = (
        [] if workers is None else list(workers) if isinstance(workers, Sequence) else [workers]
    )
    for count in counts:
        if not isinstance(count, int) or not 1 <= count <= MOST_WORKERS:
            raise UsageError(f"--workers must be from 1 to {MOST_WORKERS:,}, not {count!r}.")
    return list(dict.fromkeys(counts))


def memory_bytes(memory: str) -> int:
    """The bytes in a size such as `500MB`, `2 GiB` or `1.5g`."""
    size = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt])(i?)b?", str(memory).strip().lower())
    amount = float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2]) if size else 0
    if not LEAST_MEMORY <= amount < 2**60:
        raise UsageError(f"--memory takes a size such as 500MB or 4GB, not {memory!r}.")
    return int(amount)
