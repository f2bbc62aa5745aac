"""The step model: SQL that makes one table, with what it needs of each input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from textwrap import indent

from sqlssj.quoting import comment


@dataclass(frozen=True)
class Anyhow:
    """Any split of the input's rows will do: a map."""


@dataclass(frozen=True)
class ByKey:
    """All rows that agree on `columns` must be together: a shuffle.

    Keyed inputs of one step are split alike, so their keys must match in number and type.
    """

    columns: tuple[str, ...]


@dataclass(frozen=True)
class Whole:
    """Every task sees the whole input: a broadcast, or one task if no input is split."""


Need = Anyhow | ByKey | Whole
ANYHOW = Anyhow()
WHOLE = Whole()


def by_key(*columns: str) -> ByKey:
    return ByKey(columns)


@dataclass(frozen=True)
class Buckets:
    """A source that is stored by key: all rows that agree on `column` are in one of `selects`.

    All sources of a run with as many buckets must deal their keys by the same rule.
    """

    column: str
    selects: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    """A query whose results on the partitions that `needs` allows add up to table `name`."""

    name: str  # a plain SQL name of ours, never a user's text
    select: str
    needs: Mapping[str, Need] = field(default_factory=dict)
    about: str = ""
    view: bool = False  # locally it stores nothing, and runs inside the steps that read it
    buckets: Buckets | None = None
    numbers: str | None = None  # see `numbered`

    def statement(self, temporary: bool = False) -> str:
        kind = ("TEMP " if temporary else "") + ("VIEW" if self.view else "TABLE")
        return _commented(self.about, f"CREATE OR REPLACE {kind} {self.name} AS\n{self.select};")

    def query(self) -> str:
        return _commented(self.about, f"{self.select};")


def numbered(name: str, table: str, column: str) -> Step:
    """`table` with its row numbers from 1. A cluster numbers all partitions at once."""
    select = f"SELECT row_number() OVER () AS {column}, * FROM {table}"
    return Step(name, select, {table: WHOLE}, numbers=column)


@dataclass(frozen=True)
class Definition:
    """Statements that set variables or create macros for all later steps."""

    sql: str


@dataclass(frozen=True)
class Drop:
    """Frees a table that no later step reads."""

    name: str

    def statement(self) -> str:
        return f"DROP TABLE {self.name};"


Instruction = Step | Definition | Drop


def fuse(steps: Sequence[Step]) -> Step:
    """The last step, with the earlier ones as its common table expressions."""
    *earlier, last = steps
    if not earlier:
        return last
    tables = ",\n".join(
        _commented(step.about, f"{step.name} AS (\n{_indented(step.select)}\n)") for step in earlier
    )
    body = last.select
    if body.lstrip().upper().startswith("WITH"):
        body = f"FROM (\n{_indented(body)}\n)"
    return replace(last, select=f"WITH\n{tables}\n{_commented(last.about, body)}", about="")


def _indented(sql: str) -> str:
    """Indents for the reader, unless a quoted text or name runs over a line's end."""
    lines = sql.split("\n")
    if any(line.count("'") % 2 or line.count('"') % 2 for line in lines):
        return sql
    return "\n".join(indent(line, "    ") if line.isprintable() else line for line in lines)


def _commented(about: str, sql: str) -> str:
    return f"{comment(about)}\n{sql}" if about else sql
