"""The rule that types text: a column gets a type only if every value fits it without loss."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from sqlssj.quoting import identifier, literal
from sqlssj.tables.spellings import Spelling, spellings
from sqlssj.tables.table import Table

_SAMPLE_ROWS = 500
_MOST_DIGITS = 38


@dataclass(frozen=True)
class Reading:
    """How a text column reads as a type."""

    type: str  # BIGINT, HUGEINT, DECIMAL(p,s), DOUBLE, BOOLEAN, DATE, TIMESTAMP, ...
    spelling: Spelling
    doubt: str | None = None  # if the values read in two ways, a message that says so

    @property
    def verbatim(self) -> bool:
        """Whether each value prints again as it was written."""
        return self.type == "BIGINT" and self.spelling.standard == "{}"

    def standard(self, text: str) -> str:
        """SQL for the expression `text` in a form that DuckDB casts as meant."""
        return self.spelling.standard.replace("{}", text)

    def cast(self, text: str) -> str:
        """SQL for the value of the expression `text`. If in doubt, using it fails the query."""
        if self.doubt:
            return (
                f"CASE WHEN {text} IS NOT NULL THEN error({literal(self.doubt)}) END::{self.type}"
            )
        return f"CAST({self.standard(text)} AS {self.type})"


def typed(con: DuckDBPyConnection, table: Table, names: Iterable[str] | None = None) -> Table:
    """The table with its untyped columns, or those among `names`, typed where they can be."""
    wanted = table.untyped if names is None else table.untyped.intersection(names)
    found = readings(con, table, [name for name in table.columns if name in wanted])
    if not found:
        return table
    columns = {name: identifier(name) for name in table.columns}
    return table.project(columns | {n: each.cast(columns[n]) for n, each in found.items()}, con)


def readings(con: DuckDBPyConnection, table: Table, names: Sequence[str]) -> dict[str, Reading]:
    """The readings of those of these text columns that have one.

    A sample rules out most spellings cheaply; one pass over all rows then proves the rest.
    """
    candidates = _candidates(con, table, names) if names else {}
    if not candidates:
        return {}
    checks = [_proof(identifier(name), each) for name in candidates for each in candidates[name]]
    [row] = con.execute(f"SELECT {', '.join(checks)} FROM ({table.select}\n)").fetchall()
    proofs = iter(row)
    fitting = {
        name: [Reading(kind, each) for each in tried if (kind := _type(each, next(proofs)))]
        for name, tried in candidates.items()
    }
    fitting = {name: found for name, found in fitting.items() if found}
    # One column's `1,5` or `25/12/2024` settles another's `1,234` or `01/02/2024`.
    proven = {found[0].spelling.convention for found in fitting.values() if len(found) == 1}
    return {name: _choice(con, table, name, found, proven) for name, found in fitting.items()}


def _candidates(
    con: DuckDBPyConnection, table: Table, names: Sequence[str]
) -> dict[str, list[Spelling]]:
    columns = ", ".join(map(identifier, names))
    rows = con.execute(f"SELECT {columns} FROM ({table.select}\n) LIMIT {_SAMPLE_ROWS}").fetchall()
    known = spellings(table.options)
    candidates = {}
    for place, name in enumerate(names):
        values = {row[place] for row in rows} - {None}
        alive = [each for each in known if all(map(re.compile(each.pattern).fullmatch, values))]
        if alive and (values or len(rows) == _SAMPLE_ROWS):
            candidates[name] = alive
    return candidates


def _proof(column: str, spelling: Spelling) -> str:
    """An aggregate whose first item says whether every value fits, for `_type` to read."""
    fits = f"regexp_full_match({column}, {literal(spelling.pattern)})"
    value = spelling.standard.replace("{}", column)
    if spelling.kind == "exact":
        point = f"strpos({value} || '.', '.')"
        return f"[bool_and({fits})::INT, max({point} - 1), max(strlen({value}) - {point})]"
    if spelling.kind == "DOUBLE":
        # Any 15 digits survive a double; more do if they are just how that double prints.
        digits = "trim(regexp_replace({}, '[eE].*|\\D', '', 'g'), '0')".format
        double = f"TRY_CAST({value} AS DOUBLE)"
        printed = digits(f"{double}::VARCHAR")
        survives = f"strlen({digits(value)}) <= 15 OR {digits(value)} = {printed}"
        in_range = f"(isfinite({double}) AND {double} <> 0) = ({digits(value)} <> '')"
        return f"[bool_and({fits} AND ({survives}) AND {in_range})::INT]"
    parses = f"TRY(CAST({value} AS {spelling.kind})) IS NOT NULL"
    return f"[bool_and({fits} AND ({column} IS NULL OR {parses}))::INT]"


def _type(spelling: Spelling, proof: Sequence[int]) -> str | None:
    if not proof[0]:
        return None
    if spelling.kind != "exact":
        return spelling.kind
    whole, scale = proof[1], max(proof[2], 0)
    if scale == 0 and whole <= 18:
        return "BIGINT"
    return f"DECIMAL({whole + scale},{scale})" if whole + scale <= _MOST_DIGITS else None


def _choice(
    con: DuckDBPyConnection,
    table: Table,
    name: str,
    found: Sequence[Reading],
    proven: set[str | None],
) -> Reading:
    first = found[0]
    rival = next((each for each in found if first.spelling.rivals(each.spelling)), None)
    if rival is None and not first.spelling.unsure:
        return first
    if rival is not None:
        settled = [each for each in (first, rival) if each.spelling.convention in proven]
        if len(settled) == 1:
            return settled[0]
        if first.spelling.usual:
            return first
    column = identifier(name)
    differ = f"{first.cast(column)} <> {rival.cast(column)}" if rival else f"{column} IS NOT NULL"
    example = con.execute(
        f"SELECT {column} FROM ({table.select}\n) WHERE {differ} LIMIT 1"
    ).fetchall()
    if not example:
        return first
    fixes = " or ".join(f"--read '{each.spelling.option}'" for each in (first, rival) if each)
    doubt = f"{table.label}: {example[0][0]!r} in column {name!r} is ambiguous. Use {fixes}."
    return Reading(first.type, first.spelling, doubt)
