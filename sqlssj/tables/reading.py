"""Opens any source as a `Table`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import groupby
from pathlib import Path

import duckdb

from sqlssj.errors import InputError, UsageError, suggestion
from sqlssj.quoting import identifier, literal
from sqlssj.tables.files import File, Partition, find_files, sql_paths
from sqlssj.tables.formats import FORMATS, compression, extension
from sqlssj.tables.inputs import Input, Source, as_input
from sqlssj.tables.table import Scan, Table, Workspace, describe, united
from sqlssj.tables.text import open_bytes

# Named, not imported: most readers need a library that is slow to load.
_READERS = {
    "csv": "delimited.scan_delimited",
    "tsv": "delimited.scan_delimited",
    "lines": "delimited.scan_lines",
    "parquet": "reading.scan_parquet",
    "orc": "orc.scan_orc",
    "avro": "avro.scan_avro",
    "jsonl": "json_lines.scan_json",
    "json": "json_lines.scan_json",
    "xlsx": "sheets.scan_sheets",
}
_UNREADABLE = (
    duckdb.InvalidInputException,
    duckdb.IOException,
    duckdb.BinderException,
    duckdb.ParserException,
)
_BINARY = ("parquet", "orc", "avro", "xlsx")
_SIGNATURES = {b"PAR1": "parquet", b"ORC": "orc", b"Obj\x01": "avro", b'{"': "jsonl"}


def read_table(workspace: Workspace, source: Source, role: str) -> Table:
    """Opens a source. Columns of a format without types come as text: see `types.typed`."""
    options = as_input(source)
    names = options.source if isinstance(options.source, list | tuple) else [options.source]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        from sqlssj.tables.frames import scan_frame

        select = scan_frame(workspace, options.source, role).select
        columns = describe(workspace.con, select)
        return Table(f"the {role} table", select, columns, portable=False, options=options)
    label = ", ".join(map(str, names))
    files = [_settled(workspace, file, options) for name in names for file in find_files(name)]
    try:
        scan = united(list(_scans(workspace, files, options)))
        columns = describe(workspace.con, scan.select)
    except _UNREADABLE as error:
        if "\n  file = " in str(error):
            raise  # it names the line, and is put in our words like any later failure
        raise InputError(f"{label} cannot be read: {str(error).splitlines()[0]}") from error
    return Table(
        label,
        scan.select,
        columns,
        portable=scan.portable and not any(file.copied for file in files),
        untyped=frozenset(name for name in scan.untyped if columns.get(name) == "VARCHAR"),
        empty_is_null=_format(files[0].path, options) in ("csv", "tsv", "lines", "xlsx"),
        options=options,
        semicolons=scan.semicolons,
    )


def scan_parquet(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    """Without `union_by_name`, later files would be cast to the types of the first."""
    return Scan(
        f"FROM read_parquet({sql_paths(paths)}, union_by_name = true, hive_partitioning = false)"
    )


def _scans(workspace: Workspace, files: Sequence[File], options: Input) -> Iterator[Scan]:
    for kind, group in groupby(files, key=lambda file: _format(file.path, options)):
        alike = list(group)
        # Parquet's reader tells the file of each row, so one scan serves all partitions.
        if kind == "parquet":
            scan = _scan(workspace, kind, alike, options)
            if "file_index" not in map(str.lower, describe(workspace.con, scan.select)):
                yield _with_partitions(workspace, scan, [file.partition for file in alike])
                continue
        for partition, part in groupby(alike, key=lambda file: file.partition):
            scan = _scan(workspace, kind, list(part), options)
            yield _with_partitions(workspace, scan, [partition])


def _scan(workspace: Workspace, kind: str, files: Sequence[File], options: Input) -> Scan:
    module, function = _READERS[kind].split(".")
    reader = getattr(import_module(f"sqlssj.tables.{module}"), function)
    scan: Scan = reader(workspace, [file.path for file in files], options)
    return scan


def _format(path: Path, options: Input) -> str:
    if options.format is not None:
        if options.format not in _READERS:
            raise UsageError(
                f"Unknown format {options.format!r}. {suggestion(options.format, _READERS)}"
            )
        return options.format
    if known := FORMATS.get(extension(path)):
        return known
    with open_bytes(path) as stream:  # Hive names its files 000000_0, whatever they hold
        start = stream.read(4)
    return next((kind for magic, kind in _SIGNATURES.items() if start.startswith(magic)), "csv")


def _settled(workspace: Workspace, file: File, options: Input) -> File:
    """A file that can be read twice and, if its format needs it, out of order."""
    path = file.path
    if path.is_file() and not (compression(path) and _format(path, options) in _BINARY):
        return file
    copy = workspace.scratch_file(path.stem if compression(path) else path.name)
    with open_bytes(path) as stream, copy.open("wb") as out:
        shutil.copyfileobj(stream, out)
    return replace(file, path=copy, copied=True)


def _with_partitions(workspace: Workspace, scan: Scan, partitions: Sequence[Partition]) -> Scan:
    """Adds the folders' `key=value` columns, but never over a column that the files have.

    `partitions` has one item for all files of the scan, or one for each.
    """
    if not any(partitions):
        return scan
    own = {name.lower() for name in describe(workspace.con, scan.select)}
    keys = dict.fromkeys(key for each in partitions for key, _ in each if key.lower() not in own)
    items = ""
    for key in keys:
        values = literal([dict(each).get(key) for each in partitions])
        place = "file_index::BIGINT + 1" if len(partitions) > 1 else "1"
        items += f", ({values}::VARCHAR[])[{place}] AS {identifier(key)}"
    rows = scan.select if len(partitions) > 1 else f"FROM ({scan.select})"
    return replace(scan, select=f"SELECT *{items} {rows}", untyped=scan.untyped | keys.keys())
