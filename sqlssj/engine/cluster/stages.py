"""The terms of a distributed plan: rows held on workers, and stages of tasks that read them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from sqlssj.engine.steps import Step
from sqlssj.quoting import identifier

Columns = Mapping[str, str]  # name to DuckDB type, in order

PARTITION = "sqlssj_partition"  # the variable that holds a task's number
PLACEHOLDER = {"sqlssj_row": "BOOLEAN"}  # stands for rows of which no column is needed


@dataclass(frozen=True)
class Partitioning:
    """Rows that agree on `columns` are in one partition: by `Key`, or by a store's own rule."""

    columns: tuple[str, ...]
    types: tuple[str, ...]
    count: int
    hashed: bool = True


@dataclass(frozen=True)
class Key:
    """Sorts rows into buckets, which are finer than partitions so that those can be sized later."""

    columns: tuple[str, ...]
    types: tuple[str, ...]  # those of all inputs of the step
    buckets: int

    @property
    def hash(self) -> str:
        """Hashed twice, or a task's keys would crowd a few slots of DuckDB's own hash tables."""
        values = (f"{identifier(c)}::{t}" for c, t in zip(self.columns, self.types, strict=True))
        return f"hash(hash({', '.join(values)}))"


@dataclass(frozen=True, eq=False)
class Held:
    """Rows that have been computed. Without a key, they are all in bucket 0."""

    name: str
    columns: Columns
    partition_rows: Sequence[int]
    bucket_rows: Sequence[int]
    bucket_bytes: Sequence[int]
    column_bytes: Sequence[int]
    partitioning: Partitioning | None = None
    key: Key | None = None
    data: Any = None  # the cluster's handle

    @property
    def rows(self) -> int:
        return sum(self.bucket_rows)

    @property
    def bytes(self) -> int:
        return sum(self.bucket_bytes)

    def bytes_of(self, columns: Columns) -> int:
        sizes = zip(self.columns, self.column_bytes, strict=True)
        return sum(size for name, size in sizes if name in columns)


@dataclass(frozen=True)
class Stay:
    """Each task reads the partition of its own number."""


@dataclass(frozen=True)
class Broadcast:
    """Each worker gets all rows, by way of the driver."""


@dataclass(frozen=True)
class Shuffle:
    """Bucket b goes to partition b % `partitions`. One that is in several `pieces` also goes to
    the partitions that follow: a share to each or, if `copied`, all of it to each."""

    partitions: int
    pieces: Mapping[int, int] = field(default_factory=dict)
    copied: bool = False

    def spread(self, amounts: Iterable[float]) -> list[float]:
        """What each partition receives, given an amount for each bucket."""
        received = [0.0] * self.partitions
        for bucket, amount in enumerate(amounts):
            pieces = self.pieces.get(bucket, 1)
            for piece in range(bucket, bucket + pieces):
                received[piece % self.partitions] += amount if self.copied else amount / pieces
        return received


Route = Stay | Broadcast | Shuffle


@dataclass(frozen=True)
class Feed:
    """Held rows, which a task reads as table `alias`."""

    alias: str
    held: Held
    columns: Columns
    route: Route


@dataclass(frozen=True)
class FileFeed:
    """Files, of which each task reads its own piece as view `alias`."""

    alias: str
    selects: Sequence[str]


@dataclass(frozen=True)
class Exchange:
    """What a step moves before it can run."""

    step: Step
    plan: str
    partitions: int
    feeds: tuple[Feed, ...]
    keyed: tuple[str, ...] = ()  # the inputs that meet by key


@dataclass(frozen=True)
class Stage:
    """One query for each of `partitions` tasks. Together they give the rows of step `name`."""

    name: str
    select: str
    columns: Columns
    partitions: int
    feeds: tuple[Feed | FileFeed, ...] = ()
    partitioning: Partitioning | None = None
    exchanges: tuple[Exchange, ...] = ()
    bytes: int = 0  # of what it reads, as a first guess at what it gives
    # The steps in it that give more rows the finer their input is split, and their partitions.
    partials: tuple[tuple[Step, int], ...] = ()
    held: Held | None = None  # its rows, if it does no more than read them


class Cluster(Protocol):
    def store(self, stage: Stage, key: Key | None = None) -> Held:
        """Runs the stage and keeps its rows, in buckets if there is a key."""

    def upload(self, name: str, columns: Columns) -> Held:
        """Rows of a table that only the driver can read."""


def listed(columns: Iterable[str]) -> str:
    """A select list of these columns."""
    return ", ".join(
        f"true AS {name}" if name in PLACEHOLDER else identifier(name) for name in columns
    )


def declared(columns: Columns) -> str:
    return ", ".join(f"{identifier(name)} {kind}" for name, kind in columns.items())


def padded(columns: Columns, present: Iterable[str] = ()) -> str:
    """A select list of `columns`, with NULL for those that are not `present`."""
    kept = set(present)
    return ", ".join(
        identifier(name) if name in kept else f"NULL::{kind} AS {identifier(name)}"
        for name, kind in columns.items()
    )


def with_inputs(inputs: Mapping[str, str], select: str) -> str:
    """`select`, where each of the names in `inputs` stands for its query."""
    tables = ",\n".join(f"{name} AS ({query}\n)" for name, query in inputs.items())
    return f"WITH {tables}\nFROM ({select}\n)" if inputs else select
