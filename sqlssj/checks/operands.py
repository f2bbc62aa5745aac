"""One side of a comparison: a column or expression, and how its text reads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from sqlssj.checks.kinds import Kind, kind_of
from sqlssj.quoting import identifier
from sqlssj.tables.table import Table
from sqlssj.tables.types import Reading, readings

Form = Callable[[str], str]  # from the SQL for a value to the SQL for another form of it


def unchanged(sql: str) -> str:
    return sql


@dataclass(frozen=True)
class Operand:
    name: str  # for messages
    table: Table
    stored_type: str
    reading: Reading | None = None  # how its text reads, if every value reads one way
    tidy: Form = unchanged  # applies to its text before anything else
    blank: bool = False  # it holds no value, so its type says nothing

    @property
    def is_text(self) -> bool:
        return kind_of(self.stored_type) is Kind.TEXT

    @property
    def type(self) -> str:
        return self.reading.type if self.reading else self.stored_type

    @property
    def kind(self) -> Kind:
        return kind_of(self.type)

    def text(self, sql: str) -> str:
        return self.tidy(sql if self.stored_type == "VARCHAR" else f"{sql}::VARCHAR")

    def value(self, sql: str) -> str:
        return self.reading.cast(self.text(sql)) if self.reading else sql


def column_operands(
    con: DuckDBPyConnection, table: Table, names: Iterable[str], tidy: Form = unchanged
) -> dict[str, Operand]:
    """These columns as operands. One pass over the table settles how all their text reads."""
    types = {name: table.columns[name] for name in names}
    found = _readings(con, table, types, tidy)
    if any(each.doubt for each in found.values()):  # another column may show the convention
        found = _readings(con, table, table.columns, tidy)
    # Arrow's type for a column of nulls arrives as INTEGER.
    unproven = [name for name in types if types[name] in ("VARCHAR", "INTEGER", '"NULL"')]
    blank = _blank(con, table, [name for name in unproven if name not in found])
    return {
        name: Operand(name, table, type, found.get(name), tidy, name in blank)
        for name, type in types.items()
    }


def _readings(
    con: DuckDBPyConnection, table: Table, names: Iterable[str], tidy: Form
) -> dict[str, Reading]:
    texts = {
        name: Operand(name, table, table.columns[name], tidy=tidy).text(identifier(name))
        for name in names
        if kind_of(table.columns[name]) is Kind.TEXT
    }
    return readings(con, table.project(texts, con), list(texts)) if texts else {}


def _blank(con: DuckDBPyConnection, table: Table, names: list[str]) -> list[str]:
    """Those of the columns that hold only NULLs. The first rows clear most of them."""
    for limit in ("LIMIT 1000", ""):
        if names:
            counts = ", ".join(f"count({identifier(name)})" for name in names)
            [row] = con.execute(
                f"SELECT {counts} FROM (FROM ({table.select}\n) {limit})"
            ).fetchall()
            names = [name for name, count in zip(names, row, strict=True) if not count]
    return names
