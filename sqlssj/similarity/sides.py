"""One input of a join: its numbered rows, with the columns that the job needs."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlssj.engine.run import Run
from sqlssj.engine.steps import WHOLE, Step, by_key
from sqlssj.errors import InputError, UsageError
from sqlssj.quoting import identifier
from sqlssj.similarity.tokens import is_list
from sqlssj.tables.formats import extension
from sqlssj.tables.inputs import Source, as_input
from sqlssj.tables.table import Table, describe
from sqlssj.tables.types import readings

Columns = str | Sequence[str] | None


@dataclass(frozen=True)
class Side:
    """Table `{name}_rows` has `record` (the row number), `id`, `onN`, `blockN` and `keepN`."""

    name: str  # "left" or "right"
    label: str
    on: dict[str, str]  # column of the rows table, to its type
    block: dict[str, str]
    kept: dict[str, str]  # the user's name for a column, to its name in the rows table
    texts: dict[str, str]  # likewise, for the compared columns
    has_id: bool

    @property
    def rows(self) -> str:
        return f"{self.name}_rows"


def listed(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or ())


def open_table(run: Run, source: Source, role: str, on: Columns) -> Table:
    """With no column named, a `.txt` or `.dat` file is one record a line."""
    given = as_input(source)
    if not on and given.format is None and isinstance(given.source, str | os.PathLike):  # noqa: SIM102
        if extension(Path(given.source)) in (".txt", ".dat"):
            given = replace(given, format="lines")
    return run.read(given, role)


def load_side(
    run: Run, name: str, table: Table, on: Columns, id: str | None, block: Columns, keep: Columns
) -> Side:
    on_columns = [table.column(each) for each in listed(on)] or [_only_choice(table)]
    block_columns = [table.column(each) for each in listed(block)]
    kept = list(dict.fromkeys(table.column(each) for each in listed(keep)))
    id_columns = [] if id is None else [table.column(id)]
    value = _values(run, table, id_columns, block_columns + kept)
    items = (
        {"id": value[column] for column in id_columns}
        | {f"on{n}": identifier(column) for n, column in enumerate(on_columns, 1)}
        | {f"block{n}": value[column] for n, column in enumerate(block_columns, 1)}
        | {f"keep{n}": value[column] for n, column in enumerate(kept, 1)}
    )
    chosen = table.project(items, run.con)
    run.source(f"{name}_input", chosen)
    numbered = f"SELECT row_number() OVER () AS record, * FROM {name}_input"
    run.issue(Step(f"{name}_rows", numbered, {f"{name}_input": WHOLE}))
    types = describe(run.con, chosen.select)
    side = Side(
        name,
        table.label,
        on={column: kind for column, kind in types.items() if column.startswith("on")},
        block={column: kind for column, kind in types.items() if column.startswith("block")},
        kept={column: f"keep{n}" for n, column in enumerate(kept, 1)},
        texts={column: f"on{n}" for n, column in enumerate(on_columns, 1)},
        has_id=id is not None,
    )
    if id is not None:
        _check_ids(run, side, id_columns[0])
    return side


def _only_choice(table: Table) -> str:
    lists = [name for name, kind in table.columns.items() if is_list(kind)]
    choices = lists or list(table.columns)
    if len(choices) > 1:
        raise UsageError(
            f"Name the column to compare with --on. {table.label} has: {', '.join(table.columns)}."
        )
    return choices[0]


def _values(run: Run, table: Table, ids: list[str], others: list[str]) -> dict[str, str]:
    """SQL for each column. An id gets a type only if that prints it as it was written."""
    names = list(dict.fromkeys(ids + others))
    found = readings(run.con, table, [name for name in names if name in table.untyped])
    values = {name: identifier(name) for name in names}
    for name, reading in found.items():
        if reading.verbatim or not (name in ids or reading.doubt):
            values[name] = reading.cast(values[name])
    return values


def _check_ids(run: Run, side: Side, column: str) -> None:
    select = f"SELECT id, count(*) AS uses FROM {side.rows} GROUP BY id HAVING uses > 1 OR id IS NULL"
    run.issue(Step(f"{side.name}_bad_ids", select, {side.rows: by_key("id")}))
    bad = run.fetch(f"SELECT id::VARCHAR, uses FROM {side.name}_bad_ids ORDER BY id LIMIT 1")
    for value, uses in bad:
        fault = f"is empty in {uses:,} of the rows" if value is None else f"repeats {value!r}"
        raise InputError(
            f"{side.label}: the id column {column!r} {fault}. "
            "Pick a unique column, or leave out --id to use row numbers."
        )
