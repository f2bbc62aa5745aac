"""Runs a user's own SQL over their tables."""

import os
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Unpack

import duckdb

from sqlssj.engine.options import RunOptions
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import Definition, Step
from sqlssj.errors import InputError, UsageError
from sqlssj.quoting import identifier, literal
from sqlssj.tables.inputs import Source
from sqlssj.tables.text import read_text
from sqlssj.tables.types import typed


def sql(
    query: str | os.PathLike[str],
    *,
    table: Mapping[str, Source] | None = None,
    set: Mapping[str, object] | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Runs a SQL file or text, and gives the rows of its last statement.

    `table` names the inputs that the SQL reads; `set` holds the values of `getvariable()`.
    """
    text = query_text(query, ".sql")
    with Run(**options) as run:
        for name, source in (table or {}).items():
            run.source(identifier(name), typed(run.con, run.read(source, name)))
        for name, value in (set or {}).items():
            run.issue(Definition(f"SET VARIABLE {identifier(name)} = {literal(value)};"))
        statements = duckdb.extract_statements(text)
        if not statements:
            raise UsageError("There is no SQL statement to run.")
        last = "SELECT true AS done WHERE false"
        if statements[-1].type == duckdb.StatementType.SELECT:
            last = _bare(statements.pop().query)
        run.issue(*(Definition(f"{_bare(each.query)};") for each in statements))
        run.flush()
        run.con.sql(last)  # binds it, so that a wrong name fails here and not at first use
        return Result(run, Step("result", last))


def query_text(query: str | os.PathLike[str], extension: str) -> str:
    """The text of a query that was given either as itself or as a file's path."""
    if not isinstance(query, str) or os.path.isfile(query):  # noqa: PTH113 - allows long text
        return read_text(Path(query))
    if query.lower().endswith(extension) and "\n" not in query:
        raise InputError(f"{query}: no such file.")
    return query


def variable_value(text: str) -> object:
    """A value typed on a command line: a number or boolean if it is plainly one, else text."""
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d{1,18})?", text):
        return Decimal(text)
    return {"true": True, "false": False}.get(text, text)


def _bare(statement: str) -> str:
    """A statement less the semicolons and comments that close it."""
    encoded = statement.encode()
    for start, kind in reversed(duckdb.tokenize(statement)):
        if kind.name != "comment" and encoded[start : start + 1] != b";":
            break
        encoded = encoded[:start]
    return encoded.decode().strip()
