"""Reads CSV and its relatives: strictly, as text, with the dialect pinned.

DuckDB's own detection is off, because it skips rows and changes values without a word.
"""

import csv
import io
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from sqlssj.errors import InputError, UsageError
from sqlssj.quoting import identifier, literal
from sqlssj.tables.files import sql_paths
from sqlssj.tables.formats import extension
from sqlssj.tables.header import Header, find_header
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace
from sqlssj.tables.text import as_utf8, sample

log = logging.getLogger("sqlssj")

MOST_ROW_BYTES = 16_000_000
_SAMPLE_ROWS = 200
_DIALECT_CHARACTERS = 8_000
_SEPARATORS = ",;\t|%^~\x01"
_NAMED_CHARACTERS = {"tab": "\t", "\\t": "\t", "space": " ", "none": ""}
_NO_SEPARATOR = "\0"


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str = '"'


def scan_delimited(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    """Each file has its own layout; files that agree are read by one scan."""
    files = [_prepare(workspace, path, options) for path in paths]
    scans = [
        scan_rows(workspace, [file for file, _, _ in alike], dialect, header, options)
        for (dialect, header), alike in groupby(files, key=lambda file: file[1:])
    ]
    return Scan(
        "\nUNION ALL BY NAME\n".join(scan.select for scan in scans),
        portable=[file for file, _, _ in files] == list(paths),
        untyped=frozenset().union(*(scan.untyped for scan in scans)),
    )


def scan_lines(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    """One row a line, empty lines too, in a column named `line`."""
    files = []
    for path in paths:
        text, encoding = sample(path, options.encoding)
        files.append(as_utf8(workspace, path, _for_duckdb(encoding), io.StringIO(text, newline="")))
    reader = _read_csv(files, Dialect(_NO_SEPARATOR, "", ""), 0, ["line"], None)
    return Scan(f"FROM {reader}", portable=files == list(paths))


def scan_rows(
    workspace: Workspace, files: Sequence[Path], dialect: Dialect, header: Header, options: Input
) -> Scan:
    """The rows under the header, less empty rows and columns with neither name nor value."""
    reader = _read_csv(files, dialect, header.skip, header.names, options.null)
    names = list(header.names)
    if header.unnamed:
        counts = ", ".join(f"count({identifier(name)})" for name in header.unnamed)
        [values] = workspace.con.execute(f"SELECT {counts} FROM {reader}").fetchall()
        empty = {name for name, count in zip(header.unnamed, values, strict=True) if not count}
        names = [name for name in names if name not in empty]
    columns = ", ".join(map(identifier, names))
    select = f"SELECT {columns}\nFROM {reader}\nWHERE coalesce({columns}) IS NOT NULL"
    return Scan(select, untyped=frozenset(names))


def report_header(label: str, header: Header, options: Input) -> None:
    if options.header is None and header.titles:
        log.warning("%s: skipped the text above the table (%.60r).", label, header.titles[0])
    if options.header is None and not header.present:
        log.warning(
            "%s: the first row looks like data, so the columns are column1, column2, ... "
            "If it is a header, use --read header=%d.", label, header.skip + 1,
        )  # fmt: skip


def _prepare(workspace: Workspace, path: Path, options: Input) -> tuple[Path, Dialect, Header]:
    text, encoding = sample(path, options.encoding)
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Name its format, as in --read format=orc.")
    dialect = _dialect(path, text, options)
    rows, last_lines = _parse(text, dialect)
    header = find_header(rows, options.header, str(path))
    if options.separator is None and _is_one_column(rows, dialect, header):
        dialect = Dialect(_NO_SEPARATOR, dialect.quote, dialect.escape)
        rows, last_lines = _parse(text, dialect)
        header = find_header(rows, options.header, str(path))
    report_header(str(path), header, options)
    if options.encoding is None and not encoding.startswith("utf"):
        log.warning("%s: read as %s. To change that, use --read encoding=NAME.", path, encoding)
    return as_utf8(workspace, path, _for_duckdb(encoding), last_lines), dialect, header


def _dialect(path: Path, text: str, options: Input) -> Dialect:
    import clevercsv

    separator = _character(options.separator, "separator")
    if separator is None and (declared := re.match(r'"?sep=(.)"?[\r\n]', text)):
        separator = declared[1]  # Excel's hint
    # In a file that claims to be CSV or TSV, a space is part of a value.
    spaces = " " * (extension(path) not in (".csv", ".tsv", ".tab"))
    candidates = list(_SEPARATORS + spaces) if separator is None else [separator]
    end = text.find("\n", _DIALECT_CHARACTERS)
    start = re.sub(r"\A(#.*\n)+(?=.*\n.)", "", text[: end if end > 0 else None], count=1)
    found = clevercsv.Detector().detect(start, delimiters=candidates) if start.strip() else None
    if separator is None:
        separator = found.delimiter if found else ","
        if separator not in candidates:
            separator = ""
    # A sample without quotes proves nothing about later rows, so the standard quote stays on.
    quote = _character(options.quote, "quote")
    quote = '"' if quote is None else quote
    escape = "\\" if found and found.escapechar == "\\" and f"\\{quote}" in start else quote
    return Dialect(separator or _NO_SEPARATOR, quote, quote and escape)


def _character(given: str | None, option: str) -> str | None:
    character = _NAMED_CHARACTERS.get(given or "", given)
    if character is not None and (len(character) > 1 or character in ("\n", "\r")):
        raise UsageError(f"The {option} must be one character, tab, space or none, not {given!r}.")
    return character


def _parse(text: str, dialect: Dialect) -> tuple[list[list[str]], list[str]]:
    """The sample's first rows, and the last line of each."""
    limit = csv.field_size_limit()
    lines = io.StringIO(text[:limit], newline="").readlines()
    reader = csv.reader(
        lines,
        delimiter=dialect.separator,
        quotechar=dialect.quote or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        escapechar=dialect.escape if dialect.escape != dialect.quote else None,
        skipinitialspace=dialect.separator != " ",
    )
    parsed = [(row, lines[reader.line_num - 1]) for row in islice(reader, _SAMPLE_ROWS)]
    return [row for row, _ in parsed], [line for _, line in parsed]


def _is_one_column(rows: Sequence[Sequence[str]], dialect: Dialect, header: Header) -> bool:
    """Whether the "title" is the only column's name, over values such as `a|b` or `5%`."""
    if dialect.separator in (_NO_SEPARATOR, "\t") or len(rows[0]) != 1 or len(header.titles) != 1:
        return False
    if rows[0][0].startswith(("#", "sep=")) or not any(rows[1]):
        return False
    return not header.present or len({len(row) for row in rows[1:] if row}) > 1


def _for_duckdb(encoding: str) -> str:
    """Its CSV reader skips a byte order mark, so that needs no copy."""
    return encoding.removesuffix("-sig")


def _read_csv(
    files: Sequence[Path], dialect: Dialect, skip: int, names: Sequence[str], null: str | None
) -> str:
    separator = "chr(0)" if dialect.separator == _NO_SEPARATOR else literal(dialect.separator)
    nulls = "" if null is None else f", nullstr = {literal(['', null])}"
    return (
        f"read_csv(\n    {sql_paths(files)},\n"
        f"    columns = {literal(dict.fromkeys(names, 'VARCHAR'))},\n"
        f"    delim = {separator}, quote = {literal(dialect.quote)}, "
        f"escape = {literal(dialect.escape)}, skip = {skip}{nulls},\n"
        "    auto_detect = false, header = false, hive_partitioning = false,\n"
        f"    max_line_size = {MOST_ROW_BYTES}, buffer_size = {MOST_ROW_BYTES}\n)"
    )
