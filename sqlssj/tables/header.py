"""The rule that finds the header among the first rows of a CSV file or a sheet."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

from sqlssj.errors import InputError, UsageError
from sqlssj.tables.dialects import COMMENT_MARKS
from sqlssj.tables.inputs import Input

log = logging.getLogger("sqlssj")

_VALUE = re.compile(r"[-+]?\d[\d.,]*([eE][-+]?\d+)?|\d+[-/.]\d+[-/.]\d+([ T][\d:.+Z-]+)?")
_YEAR = re.compile(r"(19|20)\d\d")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    skip: int  # rows before the first row of data
    names: tuple[str, ...]
    unnamed: tuple[str, ...]  # those of `names` that we made up for empty header cells
    titles: tuple[str, ...]  # the text of the rows above the table
    present: bool


def find_header(rows: Sequence[Row], given: int | Literal["none"] | None, label: str) -> Header:
    """Rows that are too sparse for the table are its title; the next one is the header,
    unless it looks like the data below it."""
    rows = [[cell.replace("\0", "").strip() for cell in row] for row in rows]
    filled = [row for row in rows if any(row)]
    if not filled:
        raise InputError(f"{label} is empty: it has not even a header.")
    if given is None or given == "none":
        start = _first_table_row(rows, filled)
        present = given is None and _is_header(rows[start], rows[start + 1 :])
    elif isinstance(given, int) and 1 <= given <= len(rows) and any(rows[given - 1]):
        start, present = given - 1, True
    else:
        raise UsageError(f"{label}: header must be the number of a filled row, or none: {given!r}.")
    cells = rows[start] if present else [""] * len(rows[start])
    names = _distinct([cell or f"column{place}" for place, cell in enumerate(cells, 1)])
    return Header(
        skip=start + present,
        names=names,
        unnamed=tuple(n for n, cell in zip(names, cells, strict=True) if present and not cell),
        titles=tuple(" ".join(filter(None, row)) for row in rows[:start] if any(row)),
        present=present,
    )


def report_header(label: str, header: Header, options: Input) -> None:
    """Says what was guessed, unless it is the usual header in the first row."""
    if options.header is None and header.titles:
        log.warning("%s: skipped the text above the table (%r).", label, header.titles[0][:60])
    if options.header is None and not header.present:
        log.warning(
            "%s: the first row looks like data, so the columns are column1, column2, ... "
            "If it is a header, use --read header=%d.", label, header.skip + 1,
        )  # fmt: skip


def _first_table_row(rows: Sequence[Row], filled: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in filled)
    width = max(widths, key=lambda each: (widths[each], each > 1))
    used = {place for row in filled if len(row) == width for place, cell in enumerate(row) if cell}
    for index, row in enumerate(rows):
        if any(row) and not _is_title(row, rows[index + 1 :], width, used):
            return index
    return rows.index(filled[0])


def _is_title(row: Row, below: Sequence[Row], width: int, used: set[int]) -> bool:
    cells = sum(map(bool, row))
    set_apart = bool(below) and not any(below[0])
    if len(row) != width:
        return row[0].startswith(COMMENT_MARKS) or set_apart or len(row) <= max(1, width // 2)
    if len(used) == 1:
        # In one column a title differs from a header only by being a phrase, set apart.
        return set_apart and len(" ".join(row).split()) > 2 and any(map(any, below))
    # Padded to the table's width. A header may lack its first name, as an index column does.
    last_is_empty = not row[max(used)]
    if not last_is_empty or not (cells == 1 or set_apart or cells <= len(used) // 2):
        return False
    fuller = next((i for i, other in enumerate(below) if sum(map(bool, other)) > cells), None)
    return fuller is not None and _is_header(below[fuller], below[fuller + 1 :])


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    """A row that holds numbers or dates is data, unless they head columns of another kind."""
    if not any(_VALUE.fullmatch(cell) for cell in row):
        return True
    for place, cell in enumerate(row):
        column = [other[place] for other in below if len(other) == len(row) and other[place]]
        if cell and column and not _VALUE.fullmatch(cell) and all(map(_VALUE.fullmatch, column)):
            return True
    values = [(place, cell) for place, cell in enumerate(row) if _VALUE.fullmatch(cell)]
    return len(values) < len(row) and all(
        _YEAR.fullmatch(cell)
        and not all(_YEAR.fullmatch(other[place]) for other in below if len(other) == len(row))
        for place, cell in values
    )


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """SQL ignores letter case, so a second `Name` becomes `Name_2`."""
    reserved = {name.lower() for name in names}
    chosen: dict[str, str] = {}
    for name in names:
        if name.lower() in chosen:
            numbered = (f"{name}_{number}" for number in count(2))
            name = next(n for n in numbered if n.lower() not in reserved | chosen.keys())
        chosen[name.lower()] = name
    return tuple(chosen.values())
