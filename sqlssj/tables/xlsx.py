"""Writes a workbook. Its cells have types, so a spreadsheet never runs or rounds their text."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from sqlssj.errors import ResourceError, UsageError
from sqlssj.tables.formats import SHEET_ROWS

_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_EXACT_DIGITS = 15


def write_xlsx(batches: Any, path: Path) -> int:
    if len(batches.schema) > _MOST_COLUMNS:
        raise UsageError(f"A sheet holds {_MOST_COLUMNS:,} columns at most. Write Parquet or CSV.")
    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True}
    number = 0
    try:
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            day = book.add_format({"num_format": "yyyy-mm-dd"})
            moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
            for place, name in enumerate(batches.schema.names):
                sheet.set_column(place, place, min(max(len(name) + 2, 19), 60))
                sheet.write_string(0, place, name)
            for batch in batches:
                if number + len(batch) >= SHEET_ROWS:
                    raise UsageError(f"A sheet holds {SHEET_ROWS:,} rows at most. Write Parquet.")
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    for place, value in enumerate(row):
                        match value:
                            case None:
                                pass
                            case bool():
                                sheet.write_boolean(number, place, value)
                            case int() | float() | Decimal() if _fits_number(value):
                                sheet.write_number(number, place, value)
                            case date() if _fits_date(value):
                                style = moment if isinstance(value, datetime) else day
                                sheet.write_datetime(number, place, value, style)
                            case _:
                                sheet.write_string(number, place, _text(value))
    except OverflowError as error:
        raise UsageError("A sheet holds no date past 9999. Cast the column to text.") from error
    except FileCreateError as error:
        raise ResourceError(f"Cannot write {path.name}: {error}.") from error
    return number


def _fits_number(value: float | Decimal) -> bool:
    """A cell keeps 15 digits. That rounds an id, but is what a measurement is worth."""
    if isinstance(value, float):
        return abs(value) < 1e308
    return len(f"{Decimal(value):f}".replace(".", "").strip("-0")) <= _EXACT_DIGITS


def _fits_date(value: date) -> bool:
    """A cell counts days from 1900, wrongly in that year, and is good to the millisecond."""
    return value.year > 1900 and not (isinstance(value, datetime) and value.microsecond % 1000)


def _text(value: object) -> str:
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    if len(text) > _MOST_CHARACTERS:
        raise UsageError(f"A cell holds {_MOST_CHARACTERS:,} characters at most. Write Parquet.")
    return text
