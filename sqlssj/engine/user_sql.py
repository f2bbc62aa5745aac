"""Runs a user's own SQL over their tables."""

import os
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Unpack

import duckdb

from sqlssj.engine.database import WORKSPACE
from sqlssj.engine.options import RunOptions
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import Definition, Step
from sqlssj.errors import InputError, UsageError
from sqlssj.quoting import identifier, literal
from sqlssj.tables.files import STDIN
from sqlssj.tables.inputs import Source
from sqlssj.tables.text import read_text
from sqlssj.tables.types import typed

_REPORTS = ("EXPLAIN", "CALL", "PRAGMA")  # they give rows, but cannot be a subquery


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
    if len({name.lower() for name in table or ()}) < len(table or ()):
        raise UsageError("Two tables have one name, since SQL ignores letter case. Rename one.")
    if WORKSPACE in text and options.get("connection") is not None:
        raise UsageError("A job script opens a workspace of its own. Run it without connection=.")
    with Run(**options) as run:
        # Our scripts open the workspace that a run already has.
        statements = duckdb.extract_statements(text.replace(WORKSPACE, "\n", 1))
        if not statements:
            raise UsageError("There is no SQL statement to run.")
        for name, source in (table or {}).items():
            run.source(identifier(name), typed(run.con, run.read(source, name)))
        for name, value in (set or {}).items():
            run.issue(Definition(f"SET VARIABLE {identifier(name)} = {literal(value)};"))
        *earlier, last = statements
        run.issue(*(Definition(f"{_bare(each.query)};") for each in earlier))
        run.flush()
        return Result(run, Step("result", _rows_of(run, last)))


def query_text(query: str | os.PathLike[str], extension: str) -> str:
    """The text of a query that was given either as itself or as a file's path."""
    if not isinstance(query, str) or os.path.exists(query):  # noqa: PTH110 - allows long text
        return read_text(Path(query))
    if query == "-":
        return read_text(STDIN)
    if query.lower().endswith(extension) and "\n" not in query:
        raise InputError(f"{query}: no such file.")
    return query


def variable_value(text: str) -> object:
    """A value typed on a command line: a number or boolean if it is plainly one, else text."""
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d{1,18})?", text, re.ASCII):
        return Decimal(text)
    return {"true": True, "false": False}.get(text, text)


def _rows_of(run: Run, statement: duckdb.Statement) -> str:
    """A query for the rows of the last statement. One that has none is executed."""
    text, kind = _bare(statement.query), statement.type.name
    if kind == "SELECT":
        run.con.sql(text)  # binds it, so that a wrong name fails here and not at first use
        return text
    if kind == "MULTI" and _is_query(text):
        run.issue(Definition(f"CREATE TEMP TABLE sqlssj_pivot AS FROM ({text}\n);"))
        run.flush()
        return "FROM sqlssj_pivot"
    if kind in _REPORTS:
        run.source("sqlssj_report", run.read(run.con.sql(text).to_arrow_table(), kind))
        return "FROM sqlssj_report"
    run.issue(Definition(f"{text};"))
    run.flush()
    return "SELECT true AS done WHERE false"


def _is_query(statement: str) -> bool:
    """DuckDB calls a statement with a PIVOT several statements, whatever it does."""
    try:
        duckdb.extract_statements(f"FROM ({statement}\n)")
    except duckdb.ParserException:
        return False
    return True


def _bare(statement: str) -> str:
    """A statement less the semicolons and comments that close it."""
    encoded = statement.encode()
    for start, kind in reversed(duckdb.tokenize(statement)):
        if kind.name != "comment" and encoded[start : start + 1] != b";":
            break
        encoded = encoded[:start]
    return encoded.decode().strip()
