"""Reads a user's edge table as `edge_list`, and numbers its vertices."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace

from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Drop, Step
from sqlssj.errors import InputError
from sqlssj.graph.ends import OPTIONS, end_columns
from sqlssj.quoting import identifier, literal
from sqlssj.tables.inputs import Source
from sqlssj.tables.table import Table, describe
from sqlssj.tables.types import typed

log = logging.getLogger("sqlssj")

MOST_VERTICES = 2**31 - 2
_SAMPLE_ROWS = 1000
_INTEGER = re.compile(r" *(?P<plain>0|-?[1-9]\d*)(?P<pointed>\.0)? *")


def read_edges(
    run: Run, edges: Source, source: str | None, target: str | None, weight: str | None
) -> None:
    """Makes `edge_list` and `vertices`."""
    table = run.read(edges, "edges")
    ends, guessed = end_columns(table, source, target, weight)
    run.source("edge_rows", _projected(run, table, ends, weight))
    if not table.untyped.isdisjoint(ends):
        _parse_ids(run)
    else:
        run.issue(Step("edge_list", "FROM edge_rows", {"edge_rows": ANYHOW}, view=True))
    run.include("queries/graph/steps/vertices.sql")
    if guessed and (whole := with_header_as_row(run, table, ends)):
        run.issue(Drop("edge_list"))
        read_edges(run, whole, source, target, weight)
        return
    if guessed and len(table.columns) > 2 + (weight is not None):
        log.warning(
            "%s: edges go from %r to %r. To change that, use %s.", table.label, *ends, OPTIONS
        )
    if guessed and _may_be_a_row(table, ends) and id_type(run) == "VARCHAR":
        log.warning(
            "%s: the first row (%r, %r) is read as a header. If it is an edge, "
            "use --read header=none.", table.label, *ends,
        )  # fmt: skip
    _check(run, table, ends, weight)


def with_header_as_row(run: Run, table: Table, names: list[str]) -> Source | None:
    """The table read without a header, if a name in the header that was guessed is a vertex."""
    if not _may_be_a_row(table, names):
        return None
    found = run.fetch(f"SELECT id FROM vertices WHERE id::VARCHAR IN {literal(names)} LIMIT 1")
    if not found:
        return None
    log.warning(
        "%s: %r is a vertex, so the first row is read as data. If it is a header, "
        "use --read header=1.", table.label, found[0][0],
    )  # fmt: skip
    return replace(table.options, header="none")


def _may_be_a_row(table: Table, names: list[str]) -> bool:
    """Whether these names are a file's first row, which nothing but a guess made its header."""
    return table.options.header is None and table.empty_is_null and names[0] != "column1"


def id_type(run: Run) -> str:
    run.flush()
    return describe(run.con, "FROM vertices")["id"]


def trimmed(text: str) -> str:
    """SQL for an id in a text file, which spaces may surround."""
    return f"nullif(trim({text}), '')"


def _projected(run: Run, table: Table, ends: list[str], weight: str | None) -> Table:
    """The table as `source` and `target` of one type, and perhaps `weight`."""
    source, target = map(identifier, ends)
    kind = "VARCHAR"
    if all(table.columns[name] != kind for name in ends):
        both = (
            f"SELECT {source} FROM ({table.select}\n) UNION SELECT {target} FROM ({table.select}\n)"
        )
        [kind] = describe(run.con, both).values()
    columns = {}
    for role, name in zip(("source", "target"), ends, strict=True):
        value = identifier(name) + ("" if table.columns[name] == kind else f"::{kind}")
        columns[role] = f"nullif({value}, 'NaN')" if kind in ("FLOAT", "DOUBLE") else value
    if weight is not None:
        name = table.column(weight)
        if name not in ends:
            table = _with_numbers(run, table, name)
        columns["weight"] = f"TRY_CAST({identifier(name)} AS DOUBLE)"
    return table.project(columns, run.con)


def _with_numbers(run: Run, table: Table, name: str) -> Table:
    """Types the weights only if some may have a decimal comma or the like, as that takes a pass."""
    if name not in table.untyped:
        return table
    column = identifier(name)
    odd = f"TRY_CAST({column} AS DOUBLE) IS NULL"
    plain = not table.options.decimal and not run.fetch(
        f"SELECT 1 FROM ({table.select}\n) WHERE {odd} LIMIT 1"
    )
    return table if plain else typed(run.con, table, [name])


def _parse_ids(run: Run) -> None:
    """Stores the rows of a text file, so that it is parsed once.

    Ids become integers only if all print back as they were written: `007` and `1.10` stay text.
    One column may end them all in `.0`, as pandas does where a value was once missing.
    """

    def integer(text: str, ending: str) -> str:
        number = f"TRY_CAST({text} AS BIGINT)"
        printed = f"{number}::VARCHAR{ending}"
        return f"CASE WHEN {printed} = {text} OR {printed} = trim({text}) THEN {number} END"

    def select(source: str, target: str) -> str:
        items = f"    {source} AS source,\n    {target} AS target"
        return f"SELECT * REPLACE (\n{items}\n)\nFROM edge_rows"

    needs, point = {"edge_rows": ANYHOW}, " || '.0'"
    sample = run.fetch(f"SELECT source, target FROM edge_rows LIMIT {_SAMPLE_ROWS}")
    kinds = [_number_kind(row[place] for row in sample) for place in (0, 1)]
    if all(kinds) and "plain" in kinds:
        source, target = (point * (kind == "pointed") for kind in kinds)
        integers = select(integer("source", source), integer("target", target))
        run.issue(Step("edge_list", integers, needs, "The edges, if all ids are integers."))
        if not run.fetch("FROM edge_list WHERE source IS NULL OR target IS NULL LIMIT 1"):
            return
        run.issue(Drop("edge_list"))
    texts = select(trimmed("source"), trimmed("target"))
    run.issue(Step("edge_list", texts, needs, "The edges, with their ids as text."))


def _number_kind(texts: Iterable[str | None]) -> str | None:
    found = {(number := _INTEGER.fullmatch(text or "")) and number.lastgroup for text in texts}
    return found.pop() if len(found) == 1 else None


def _check(run: Run, table: Table, ends: list[str], weight: str | None) -> None:
    """Refuses a table with a bad row. Rows are numbered only once one is known to be there."""
    count, ids = run.fetch_row("SELECT count(*), count(id) FROM vertices")
    if not 0 < count <= MOST_VERTICES:
        problem = f"over the limit of {MOST_VERTICES:,} vertices" if count else "no edges"
        raise InputError(f"{table.label} has {problem}.")
    rows = "(SELECT row_number() OVER () AS row, * FROM edge_rows)"
    if ids < count:
        source, target = (
            trimmed(role) if name in table.untyped else role
            for role, name in zip(("source", "target"), ends, strict=True)
        )
        row, is_source = run.fetch_row(
            f"SELECT row, {source} IS NULL FROM {rows} "
            f"WHERE {source} IS NULL OR {target} IS NULL LIMIT 1"
        )
        raise InputError(
            f"{table.label}, data row {row}: {ends[0 if is_source else 1]!r} is empty or NULL. "
            "An edge needs both its ends: fill it in or remove the row."
        )
    bad = "NOT coalesce(isfinite(weight) AND weight >= 0, false)"
    if weight is not None and run.fetch(f"FROM edge_list WHERE {bad} LIMIT 1"):
        [row] = run.fetch_row(f"SELECT row FROM {rows} WHERE {bad} LIMIT 1")
        columns = ", ".join(f"{identifier(n)}::VARCHAR" for n in [*ends, table.column(weight)])
        source, target, value = run.fetch_row(
            f"SELECT {columns} FROM ({table.select}\n) LIMIT 1 OFFSET {row - 1}"
        )
        raise InputError(
            f"{table.label}, data row {row} ({source} to {target}): the weight is "
            f"{'empty or NULL' if value is None else repr(value)}. "
            "A weight must be a finite number, 0 or more."
        )
