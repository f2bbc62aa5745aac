"""An opened table: a query that reads it, and what is known about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, Self

from duckdb import DuckDBPyConnection

from sqlssj.errors import UsageError, suggestion
from sqlssj.quoting import identifier
from sqlssj.tables.inputs import Input


class Workspace(Protocol):
    """Where tables are opened."""

    con: DuckDBPyConnection

    def scratch_file(self, name: str) -> Path: ...


@dataclass(frozen=True)
class Scan:
    """A query over files of one format."""

    select: str
    portable: bool = True
    untyped: frozenset[str] = frozenset()
    semicolons: bool = False


@dataclass(frozen=True)
class Table:
    label: str  # names the table in messages
    select: str
    columns: Mapping[str, str]  # name to DuckDB type, in order
    portable: bool = True  # the stock shell can run `select`
    untyped: frozenset[str] = frozenset()  # text only because the format has no types; see `typed`
    empty_is_null: bool = False  # the format cannot tell '' from NULL
    options: Input = field(default=Input(None))
    semicolons: bool = False  # they separate the values, so `1.234` may well be a whole number

    def find(self, name: str) -> str | None:
        """The column that `name` means, whatever its letter case or surrounding spaces."""
        if name in self.columns:
            return name
        folded = name.strip().casefold()
        return next((each for each in self.columns if each.strip().casefold() == folded), None)

    def column(self, name: str) -> str:
        """As `find`, for a column that must be there."""
        if (found := self.find(name)) is None:
            raise UsageError(
                f"{self.label} has no column {name!r}. {suggestion(name, self.columns)}"
            )
        return found

    def project(self, expressions: Mapping[str, str], con: DuckDBPyConnection) -> Self:
        """The table with just these columns, each a SQL expression over the present ones."""
        items = ",\n    ".join(
            sql if sql == identifier(name) else f"{sql} AS {identifier(name)}"
            for name, sql in expressions.items()
        )
        select = f"SELECT\n    {items}\nFROM (\n{self.select}\n)"
        untyped = frozenset(n for n in self.untyped if expressions.get(n) == identifier(n))
        return replace(self, select=select, columns=describe(con, select), untyped=untyped)


def united(scans: Sequence[Scan]) -> Scan:
    """The rows of all the scans, with columns matched by name."""
    if len(scans) == 1:
        return scans[0]
    return Scan(
        "\nUNION ALL BY NAME\n".join(f"({scan.select})" for scan in scans),
        portable=all(scan.portable for scan in scans),
        untyped=frozenset().union(*(scan.untyped for scan in scans)),
        semicolons=any(scan.semicolons for scan in scans),
    )


def describe(con: DuckDBPyConnection, select: str) -> dict[str, str]:
    relation = con.sql(select)
    return dict(zip(relation.columns, map(str, relation.types), strict=True))
