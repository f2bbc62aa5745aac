"""Reads a spreadsheet as the CSV file that it would be saved as, but with no rounding."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time
from pathlib import Path

import python_calamine

from sqlssj.errors import InputError, UsageError, suggestion
from sqlssj.tables.delimited import Dialect, report_header, scan_rows
from sqlssj.tables.header import find_header
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace

_SAMPLE_ROWS = 200


def scan_sheets(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    scans = []
    for path in paths:
        rows = [[_text(cell) for cell in row] for row in _sheet(path, options.sheet)]
        header = find_header(rows[:_SAMPLE_ROWS], options.header, str(path))
        report_header(str(path), header, options)
        copy = workspace.scratch_file(f"{path.name}.csv")
        with copy.open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows(rows[header.skip :])
        scans.append(scan_rows(workspace, [copy], Dialect(","), replace(header, skip=0), options))
    return Scan(
        "\nUNION ALL BY NAME\n".join(scan.select for scan in scans),
        portable=False,
        untyped=frozenset().union(*(scan.untyped for scan in scans)),
    )


def _sheet(path: Path, wanted: str | None) -> Sequence[Sequence[object]]:
    try:
        with python_calamine.CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if wanted is None:
                filled = [name for name in names if book.get_sheet_by_name(name).height] or names
                if len(filled) > 1:
                    raise InputError(
                        f"{path} has several sheets with data ({', '.join(filled)}). "
                        "Pick one with --read sheet=NAME."
                    )
                wanted = filled[0]
            elif wanted not in names:
                raise UsageError(f"{path} has no sheet {wanted!r}. {suggestion(wanted, names)}")
            return book.get_sheet_by_name(wanted).to_python(skip_empty_area=False)
    except (python_calamine.CalamineError, OSError) as error:
        raise InputError(f"{path} is not a readable spreadsheet: {error}") from error


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).lower()
        case float() if cell.is_integer() and abs(cell) < 2**63:
            return str(int(cell))  # a sheet holds every number as a float
        case datetime() if cell.time() == time():
            return str(cell.date())
    return str(cell)
