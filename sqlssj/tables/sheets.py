"""Reads a spreadsheet as the CSV file that it would be saved as, but with no rounding."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, time
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from sqlssj.errors import InputError, UsageError, suggestion
from sqlssj.tables.delimited import Layout, scan_rows
from sqlssj.tables.dialects import Dialect
from sqlssj.tables.header import find_header, report_header
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace, united

_SAMPLE_ROWS = 200
_TEXTS: dict[type, Callable[[Any], str]] = {
    bool: lambda cell: str(cell).lower(),
    # A sheet holds every number as a float.
    float: lambda cell: str(int(cell) if cell.is_integer() and abs(cell) < 2**63 else cell),
    datetime: lambda cell: str(cell.date() if cell.time() == time() else cell),
    CellError: lambda cell: cell.value,
}


def scan_sheets(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    return replace(united([_scan(workspace, path, options) for path in paths]), portable=False)


def _scan(workspace: Workspace, path: Path, options: Input) -> Scan:
    sheet = _sheet(path, options.sheet)
    cells = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    rows = ([_TEXTS.get(type(cell), str)(cell) for cell in row] for row in cells)
    start = list(islice(rows, _SAMPLE_ROWS))
    header = find_header(start, options.header, str(path))
    report_header(path.name, header, options)
    copy = workspace.scratch_file(f"{path.name}.csv")
    with copy.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(chain(start[header.skip :], rows))
    layout = Layout(Dialect(","), replace(header, skip=0), row_end="\r\n")
    return scan_rows(workspace, [copy], layout, options)


def _sheet(path: Path, wanted: str | None) -> CalamineSheet:
    try:
        with CalamineWorkbook.from_path(path) as book:
            load = partial(book.get_sheet_by_name, load_merged_cells=False)
            if wanted is not None:
                names = book.sheet_names
                if wanted not in names:
                    raise UsageError(f"{path} has no sheet {wanted!r}. {suggestion(wanted, names)}")
                return load(wanted)
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            sheets = [load(name) for name in shown or book.sheet_names]
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} is not a readable spreadsheet: {error}") from error
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise InputError(f"{path} is empty: it has not even a header.")
    if len(filled) > 1:
        raise InputError(
            f"{path} has several sheets with data ({', '.join(sheet.name for sheet in filled)}). "
            "Pick one with --read sheet=NAME."
        )
    return filled[0]
