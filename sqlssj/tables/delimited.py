"""Reads CSV and its relatives: strictly, as text, with the dialect pinned.

DuckDB's own detection is off, because it skips rows and changes values without a word.
"""

import io
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from sqlssj.errors import InputError
from sqlssj.quoting import identifier, literal
from sqlssj.tables.dialects import (
    BLANKS,
    COMMENT_MARKS,
    NO_SEPARATOR,
    Dialect,
    find_dialect,
    opening_lines,
    parse,
    single_spaced,
    without_blank_rows,
)
from sqlssj.tables.files import sql_paths
from sqlssj.tables.formats import extension
from sqlssj.tables.header import Header, Row, find_header, report_header
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace, united
from sqlssj.tables.text import Tidy, as_utf8, sample

log = logging.getLogger("sqlssj")

MOST_ROW_BYTES = 16_000_000


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    header: Header
    padded: bool = False  # spaces around values are layout
    comment: str | None = None  # a row that starts with this is no data
    # Pinned, as DuckDB would go by the file's first line break, even one inside a value.
    row_end: str = "\n"


def scan_delimited(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    """Each file has its own layout; files that agree are read by one scan."""
    prepared = [_prepare(workspace, path, options, len(paths) > 1) for path in paths]
    files = [each for each in prepared if each is not None]
    if not files:
        raise InputError(f"{paths[0]} and the files beside it are empty.")
    scans = []
    for layout, alike in groupby(files, key=lambda file: file[1]):
        group = [file for file, _ in alike]
        scan = scan_rows(workspace, group, layout, options)
        scans.append(replace(scan, portable=set(group) <= set(paths)))
        if len(scans) == 1:
            _report_guesses(group[0].name, layout, options)
    return united(scans)


def scan_lines(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    """One row a line, empty lines too, in a column named `line`."""
    files = []
    for path in paths:
        text, encoding = sample(path, options.encoding)
        tidy = iter if len(_ends(io.StringIO(text, newline=""))) > 1 else None
        files.append(as_utf8(workspace, path, _for_duckdb(encoding), tidy))
    reader = _read_csv(files, Dialect(NO_SEPARATOR, "", ""), 0, ["line"], None, None)
    return Scan(f"FROM {reader}", portable=files == list(paths))


def scan_rows(workspace: Workspace, files: Sequence[Path], layout: Layout, options: Input) -> Scan:
    """The rows under the header, less empty rows and columns with neither name nor value."""
    header = layout.header
    rows = _read_csv(files, layout.dialect, header.skip, header.names, options.null, layout.row_end)
    if layout.padded:
        value = "nullif(trim(COLUMNS(*)), '')"
        if options.null is not None:
            value = f"nullif(nullif(trim(COLUMNS(*)), ''), {literal(options.null)})"
        rows = f"(SELECT {value} FROM {rows})"
    names = list(header.names)
    if header.unnamed:
        counts = ", ".join(f"count({identifier(name)})" for name in header.unnamed)
        [values] = workspace.con.execute(f"SELECT {counts} FROM {rows}").fetchall()
        empty = {name for name, count in zip(header.unnamed, values, strict=True) if not count}
        names = [name for name in names if name not in empty]
    columns = ", ".join(map(identifier, names))
    select = f"SELECT {columns}\nFROM {rows}\nWHERE coalesce({columns}) IS NOT NULL"
    if layout.comment:
        select += f" AND {identifier(names[0])} IS DISTINCT FROM {literal(layout.comment)}"
    return Scan(select, untyped=frozenset(names), semicolons=layout.dialect.separator == ";")


def _prepare(
    workspace: Workspace, path: Path, options: Input, may_be_empty: bool
) -> tuple[Path, Layout] | None:
    text, encoding = sample(path, options.encoding)
    if may_be_empty and not text:  # as Spark writes for an empty partition
        return None
    if "\0" in text.partition("\n")[0] or text.count("\0") > text.count("\n"):
        raise InputError(f"{path} is not a text file. Name its format, as in --read format=orc.")
    dialect = find_dialect(text, options, claims_csv=extension(path) in (".csv", ".tsv", ".tab"))
    tidy: Tidy | None = None
    comment = None
    if dialect.separator == BLANKS:
        lines, opening = io.StringIO(text, newline=None).readlines(), opening_lines(text)
        spaced = list(single_spaced(lines, opening))
        if "".join(spaced[opening:]).rstrip("\n") != "".join(lines[opening:]).rstrip("\n"):
            tidy = partial(single_spaced, opening=opening)
        ends = _ends(io.StringIO(text, newline=""))
        comment = text[0] if opening else None
        rows, _ = parse("".join(spaced), dialect)
        header = find_header(rows, options.header, str(path))
    else:
        rows, last_lines = parse(text, dialect)
        header = find_header(rows, options.header, str(path))
        if options.separator is None and _is_one_column(rows, dialect, header):
            dialect = replace(dialect, separator=NO_SEPARATOR)
            rows, last_lines = parse(text, dialect)
            header = find_header(rows, options.header, str(path))
        ends = _ends(last_lines)
        if any(len(row) == 1 and row[0].isspace() for row in rows):
            tidy = partial(without_blank_rows, quote=dialect.quote)
    if options.encoding is None and not encoding.startswith("utf"):
        log.warning("%s: read as %s. To change that, use --read encoding=NAME.", path, encoding)
    padded = options.separator is None and _is_padded(rows[header.skip - header.present :])
    if len(ends) > 1:  # DuckDB wants all rows to end alike
        tidy = tidy or iter
    row_end = "\n" if tidy or not ends else ends.pop()
    file = as_utf8(workspace, path, _for_duckdb(encoding), tidy)
    return file, Layout(dialect, header, padded, comment, row_end)


def _report_guesses(label: str, layout: Layout, options: Input) -> None:
    report_header(label, layout.header, options)
    if layout.padded:
        log.warning(
            "%s: every row pads its values, so the spaces around them are dropped. "
            "To keep them, name the separator, as in --read separator=,", label,
        )  # fmt: skip


def _is_one_column(rows: Sequence[Row], dialect: Dialect, header: Header) -> bool:
    """Whether the "title" is the only column's name, over values such as `5%` or `Ray, Bob`."""
    if dialect.separator in (NO_SEPARATOR, "\t") or len(rows[0]) != 1:
        return False
    if rows[0][0].startswith((*COMMENT_MARKS, "sep=")) or len(rows) < 2 or not any(rows[1]):
        return False
    below = [row for row in rows[1:] if row]
    is_prose = all(
        not row[0].isdigit() and all(cell.startswith(" ") for cell in row[1:]) for row in below
    )
    is_ragged = 3 * max(Counter(map(len, below)).values()) <= 2 * len(below)
    if len(header.titles) == 1:
        return is_prose or is_ragged or not header.present
    return is_prose or not header.titles


def _is_padded(rows: Sequence[Row]) -> bool:
    """Whether all rows, the header too, have spaces beside a separator, as in `id, name`."""
    rows = [row for row in rows if len(row) > 1 and any(row)]
    return len(rows) > 1 and all(any(cell != cell.strip(" ") for cell in row) for row in rows)


def _ends(lines: Iterable[str]) -> set[str]:
    return {line[len(line.rstrip("\r\n")) :] for line in lines} - {""}


def _for_duckdb(encoding: str) -> str:
    """Its CSV reader skips a byte order mark, so that needs no copy."""
    return encoding.removesuffix("-sig")


def _read_csv(
    files: Sequence[Path],
    dialect: Dialect,
    skip: int,
    names: Sequence[str],
    null: str | None,
    row_end: str | None,
) -> str:
    separator = "chr(0)" if dialect.separator == NO_SEPARATOR else literal(dialect.separator)
    nulls = "" if null is None else f", nullstr = {literal(['', null])}"
    ending = "" if row_end is None else f" new_line = {row_end!r},"
    return (
        f"read_csv(\n    {sql_paths(files)},\n"
        f"    columns = {literal(dict.fromkeys(names, 'VARCHAR'))},\n"
        f"    delim = {separator}, quote = {literal(dialect.quote)}, "
        f"escape = {literal(dialect.escape)}, skip = {skip}{nulls},\n"
        f"    auto_detect = false, header = false, hive_partitioning = false,{ending}\n"
        f"    max_line_size = {MOST_ROW_BYTES}, buffer_size = {MOST_ROW_BYTES}\n)"
    )
