"""The options that every job takes."""

import re
from os import PathLike
from typing import TYPE_CHECKING, Protocol, TypedDict

from sqlssj.errors import UsageError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from sqlssj.engine.database import Database
    from sqlssj.engine.steps import Step

LEAST_MEMORY = 10**6


class Runner(Protocol):
    """Runs steps on partitions of their inputs, in place of the local engine."""

    def make(self, step: "Step", database: "Database") -> None:
        """Leaves the step's rows readable under its name in `database`."""


class RunOptions(TypedDict, total=False):
    threads: int | None
    memory: str | None
    connection: "DuckDBPyConnection | None"
    engine: str | Runner
    stage: str | PathLike[str] | None
    stats: bool
    progress: bool


def memory_bytes(memory: str) -> int:
    """The bytes in a size such as `500MB`, `2 GiB` or `1.5g`."""
    size = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt])(i?)b?", str(memory).strip().lower())
    amount = float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2]) if size else 0
    if not LEAST_MEMORY <= amount < 2**60:
        raise UsageError(f"--memory takes a size such as 500MB or 4GB, not {memory!r}.")
    return int(amount)
