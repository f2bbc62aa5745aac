"""The macros, variables and settings of a run, in a form that travels to tasks."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import duckdb

from sqlssj.engine.steps import Definition
from sqlssj.quoting import identifier, literal

Hook = Callable[[duckdb.DuckDBPyConnection], object]

_ASSIGNMENT = re.compile(r"(?:\s|--.*\n)*SET VARIABLE (\w+) =((?s:.*SELECT.*?));?\s*")


class Assignment(NamedTuple):
    variable: str
    query: str


def statements(sql: str) -> Iterator[tuple[str, Assignment | None]]:
    """Each statement and, if it sets a variable from a query, that query."""
    for statement in duckdb.extract_statements(sql):
        found = _ASSIGNMENT.fullmatch(statement.query)
        yield statement.query, Assignment(found[1], f"SELECT {found[2]}\n") if found else None


@dataclass(frozen=True)
class Setup:
    sql: str
    hooks: tuple[Hook, ...]

    @classmethod
    def of(
        cls, con: duckdb.DuckDBPyConnection, done: Iterable[Definition], hooks: Iterable[Hook]
    ) -> Self:
        """What the definitions `done` have left on `con`. Variables go by value."""
        [(zone,)] = con.execute("SELECT current_setting('TimeZone')").fetchall()
        lines = [f"SET TimeZone = {literal(zone)}"]
        for (name,) in con.execute("SELECT name FROM duckdb_variables()").fetchall():
            value = f"getvariable({literal(name)})"
            [(text, kind)] = con.execute(f"SELECT {value}::VARCHAR, typeof({value})").fetchall()
            lines.append(f"SET VARIABLE {identifier(name)} = {literal(text)}::{kind}")
        lines += (
            statement.query
            for each in done
            for statement in con.extract_statements(each.sql)
            if statement.type == duckdb.StatementType.CREATE
        )
        return cls("\n;\n".join(lines), tuple(hooks))

    def apply(self, con: duckdb.DuckDBPyConnection) -> None:
        for hook in self.hooks:
            hook(con)
        con.execute(self.sql)
