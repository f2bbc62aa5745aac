"""The rule that types text: a column gets a type only if every value fits it without loss."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from sqlssj.quoting import identifier, literal
from sqlssj.tables.spellings import INTEGER, Spelling, spellings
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
        return self.spelling == INTEGER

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

    A sample rules out most spellings cheaply. A pass over all rows then proves the likeliest
    one of each column, or finds a value that rules out more.
    """
    candidates = _candidates(con, table, names) if names else {}
    fitting: dict[str, list[Reading]] = {}
    while candidates:
        tried = {
            name: [first, *filter(first.rivals, rest)]
            for name, (first, *rest) in candidates.items()
        }
        checks = [_proof(identifier(name), each) for name in tried for each in tried[name]]
        [row] = con.execute(f"SELECT {', '.join(checks)} FROM ({table.select}\n)").fetchall()
        proofs = iter(row)
        for name in tried:
            first, *others = candidates.pop(name)
            found = [(each, next(proofs)) for each in tried[name]]
            proof = found[0][1]
            if _type(first, proof):
                fitting[name] = [Reading(kind, s) for s, its in found if (kind := _type(s, its))]
            elif proof["values"] and (alive := _matching(others, [proof["misfit"]])):
                candidates[name] = alive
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
        if (values or len(rows) == _SAMPLE_ROWS) and (alive := _matching(known, values)):
            candidates[name] = alive
    return candidates


def _matching(known: Iterable[Spelling], values: Collection[str | None]) -> list[Spelling]:
    texts = [value for value in values if value is not None]
    return [each for each in known if all(map(re.compile(each.pattern).fullmatch, texts))]


def _proof(column: str, spelling: Spelling) -> str:
    """An aggregate with a value that does not fit, if there is one, for `_type` to read."""
    fits = f"regexp_full_match({column}, {literal(spelling.pattern)})"
    value = spelling.standard.replace("{}", column)
    sizes = ""
    if spelling == INTEGER:
        fits = f"TRY_CAST({column} AS BIGINT)::VARCHAR = {column}"
    elif spelling.kind == "exact":
        point = f"strpos({value} || '.', '.')"
        sizes = f", whole: max({point} - 1), scale: max(strlen({value}) - {point})"
    elif spelling.kind == "DOUBLE":
        # Any 15 digits survive a double; more do if they are just how that double prints.
        digits = "trim(regexp_replace({}, '[eE].*|\\D', '', 'g'), '0')".format
        double = f"TRY_CAST({value} AS DOUBLE)"
        printed = digits(f"{double}::VARCHAR")
        survives = f"strlen({digits(value)}) <= 15 OR {digits(value)} = {printed}"
        in_range = f"(isfinite({double}) AND {double} <> 0) = ({digits(value)} <> '')"
        fits += (
            f" AND CASE WHEN {double}::VARCHAR = {value} THEN true"
            f" ELSE ({survives}) AND {in_range} END"
        )
    else:
        fits += f" AND TRY(CAST({value} AS {spelling.kind})) IS NOT NULL"
    misfit = f"any_value(CASE WHEN {fits} THEN NULL ELSE {column} END)"
    return f"{{'values': count({column}), misfit: {misfit}{sizes}}}"


def _type(spelling: Spelling, proof: Mapping[str, Any]) -> str | None:
    if not proof["values"] or proof["misfit"] is not None:
        return None
    if spelling.kind != "exact":
        return spelling.kind
    whole, scale = proof["whole"], max(proof["scale"], 0)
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
        if first.spelling.usual and not table.semicolons:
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
