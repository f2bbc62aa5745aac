"""One input of a job: its numbered rows, with the columns that the job needs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlssj.engine.run import Run
from sqlssj.engine.steps import Step, by_key, numbered
from sqlssj.errors import InputError, UsageError
from sqlssj.quoting import identifier
from sqlssj.similarity.tokens import is_list
from sqlssj.tables.formats import extension
from sqlssj.tables.inputs import Source, as_input
from sqlssj.tables.table import Table
from sqlssj.tables.types import readings

Columns = str | Sequence[str] | None

_LINES = (".txt", ".dat")


@dataclass(frozen=True)
class Wanted:
    """The user's names for the columns that a job needs of one input."""

    on: Columns = None
    id: str | None = None
    block: Columns = None
    keep: Columns = None
    rank: Columns = None  # to order the rows by
    whole_rows: bool = False  # keep every column, as it was written


@dataclass(frozen=True)
class Side:
    """Table `{name}_rows` has `record` (the row number), `id`, `onN`, `blockN`, `keepN`, `rankN`.

    `on`, `block` and `kept` map the user's names to those columns.
    """

    name: str  # "left" or "right"
    label: str
    id: str | None
    on: dict[str, str]
    block: dict[str, str]
    kept: dict[str, str]
    types: dict[str, str]
    records: int

    @property
    def rows(self) -> str:
        return f"{self.name}_rows"


def listed(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())


def open_table(run: Run, source: Source, role: str, on: Columns) -> Table:
    """With no column named, a `.txt` or `.dat` file is one record a line."""
    given = as_input(source)
    is_path = isinstance(given.source, str | os.PathLike)
    if is_path and not on and not given.format and extension(Path(given.source)) in _LINES:
        given = replace(given, format="lines")
    return run.read(given, role)


def load_side(run: Run, name: str, table: Table, wanted: Wanted) -> Side:
    def found(columns: Columns) -> list[str]:
        return [table.column(each) for each in listed(columns)]

    def placed(role: str, columns: list[str]) -> dict[str, str]:
        return {column: f"{role}{n}" for n, column in enumerate(dict.fromkeys(columns), 1)}

    ids = found(wanted.id)
    on = placed("on", found(wanted.on) or [_only_choice(table, ids)])
    block, ranks = placed("block", found(wanted.block)), found(wanted.rank)
    kept = placed("keep", list(table.columns) if wanted.whole_rows else found(wanted.keep))
    needed = dict.fromkeys([*ids, *block, *kept, *ranks])
    reading = readings(run.con, table, [each for each in needed if each in table.untyped])

    def typed(column: str, as_written: bool = False, or_fail: bool = False) -> str:
        how = reading.get(column)
        fits = how and (or_fail or how.verbatim or not (as_written or how.doubt))
        return how.cast(identifier(column)) if how and fits else identifier(column)

    chosen = table.project(
        ({"id": typed(ids[0], as_written=True)} if ids else {})
        | {own: identifier(column) for column, own in on.items()}
        | {own: typed(column, or_fail=True) for column, own in block.items()}
        | {own: typed(column, wanted.whole_rows) for column, own in kept.items()}
        | {f"rank{n}": typed(column, or_fail=True) for n, column in enumerate(ranks, 1)},
        run.con,
    )
    run.source(f"{name}_input", chosen)
    run.issue(numbered(f"{name}_rows", f"{name}_input", "record"))
    [records] = run.fetch_row(f"SELECT count(*) FROM {name}_rows")
    id = next(iter(ids), None)
    side = Side(name, table.label, id, on, block, kept, dict(chosen.columns), records)
    if id is not None:
        _check_ids(run, side)
    return side


def _only_choice(table: Table, ids: list[str]) -> str:
    lists = [name for name, kind in table.columns.items() if is_list(kind)]
    choices = lists or [name for name in table.columns if name not in ids]
    if len(choices) != 1:
        raise UsageError(
            f"Name the column to compare with --on. {table.label} has: {', '.join(table.columns)}."
        )
    return choices[0]


def _check_ids(run: Run, side: Side) -> None:
    bad = f"{side.name}_bad_ids"
    select = (
        f"SELECT id, count(*) AS uses FROM {side.rows} GROUP BY id HAVING uses > 1 OR id IS NULL"
    )
    run.issue(Step(bad, select, {side.rows: by_key("id")}, view=True))
    for value, uses in run.fetch(f"SELECT id::VARCHAR, uses FROM {bad} ORDER BY id LIMIT 1"):
        fault = f"is empty in {uses:,} of the rows" if value is None else f"repeats {value!r}"
        raise InputError(
            f"{side.label}: the id column {side.id!r} {fault}. "
            "Pick a unique column, or leave out --id to use row numbers."
        )
