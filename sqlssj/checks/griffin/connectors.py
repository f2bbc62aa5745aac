"""Opens the data sources of a Griffin job that are files."""

import glob
import logging
import re
from dataclasses import replace
from pathlib import Path

from sqlssj.checks.griffin.definition import Entry
from sqlssj.engine.run import Run
from sqlssj.errors import InputError, UsageError
from sqlssj.quoting import identifier
from sqlssj.tables.inputs import Input, Source
from sqlssj.tables.table import Table

log = logging.getLogger("sqlssj")

_FORMATS = ("parquet", "orc", "avro", "csv", "tsv")
_CSV_OPTIONS = {"delimiter": "separator", "sep": "separator", "quote": "quote",
                "encoding": "encoding", "charset": "encoding", "nullvalue": "null"}  # fmt: skip
_TYPES = {
    "string": "VARCHAR", "boolean": "BOOLEAN", "byte": "TINYINT", "tinyint": "TINYINT",
    "short": "SMALLINT", "smallint": "SMALLINT", "int": "INTEGER", "integer": "INTEGER",
    "long": "BIGINT", "bigint": "BIGINT", "float": "FLOAT", "double": "DOUBLE", "date": "DATE",
    "timestamp": "TIMESTAMP", "decimal": "DECIMAL(10,0)",
}  # fmt: skip


def open_source(run: Run, source: Entry, folder: Path, override: Source | None) -> Table:
    """`folder` holds the job file. An `override` stands in for the connectors' files."""
    name = source.get("name", str)
    connectors = source.entries("connectors") or [source.entry("connector")]
    for each in connectors:
        if each.get("pre.proc", list, []):
            raise UsageError(f"{each.place}: 'pre.proc' is Spark SQL, which is not supported.")
    if override is not None:
        return run.read(override, name)
    tables = [_open(run, each, name, folder) for each in connectors]
    if len(tables) == 1:
        return tables[0]
    select = "\nUNION ALL BY NAME\n".join(f"({each.select}\n)" for each in tables)
    together = replace(tables[0], select=select, portable=all(each.portable for each in tables))
    return together.project({each: identifier(each) for each in tables[0].columns}, run.con)


def _open(run: Run, connector: Entry, name: str, folder: Path) -> Table:
    kind, config = connector.get("type", str).lower(), connector.entry("config")
    instead = f"Export the data to a file, and give --table {name}=PATH."
    if kind == "avro":
        format, paths = kind, [config.get("file.path", str, "") + config.get("file.name", str)]
    elif kind == "file":
        format, paths = config.get("format", str, "parquet").lower(), config.get("paths", list)
    else:
        raise UsageError(f"{connector.place}: the {kind!r} connector is not supported. {instead}")
    if format not in _FORMATS:
        raise UsageError(f"{config.place}: the format {format!r} is not supported. {instead}")
    if not paths or not all(isinstance(path, str) and path and "\0" not in path for path in paths):
        raise InputError(f"{config.place}: 'paths' must list the files to read.")
    files = [_located(path, folder, name) for path in paths]
    read = Input(files, format=format)
    if format in ("csv", "tsv"):
        read = _with_csv_options(read, config.entry("options"))
    table = run.read(read, name)
    return _with_schema(run, table, config, by_place=format in ("csv", "tsv"))


def _located(path: str, folder: Path, name: str) -> str:
    """Griffin reads from where it is started; a job that was moved often has its data beside it."""
    path = path.removeprefix("file://")
    if "://" not in path:
        for place in (Path(path), folder / path, folder / Path(path).name):
            if Path(path).name and (glob.glob(glob.escape(str(place))) or glob.glob(str(place))):  # noqa: PTH207
                if place not in (Path(path), folder / path):
                    log.warning("%s is not there, so %s is read.", path, place)
                return str(place)
    raise InputError(f"{path}: no such local file. Name the data with --table {name}=PATH.")


def _with_csv_options(read: Input, options: Entry) -> Input:
    given = {key.lower(): str(value) for key, value in options.members.items()}
    header = given.pop("header", "false").lower() == "true"
    for key in given.keys() - {*_CSV_OPTIONS, "inferschema", "multiline"}:
        raise UsageError(f"{options.place}: the CSV option {key!r} is not supported.")
    known = {_CSV_OPTIONS[key]: value for key, value in given.items() if key in _CSV_OPTIONS}
    return replace(
        read,
        header=1 if header else "none",
        separator=known.get("separator", "tab" if read.format == "tsv" else ","),
        quote=known.get("quote"),
        encoding=known.get("encoding"),
        null=known.get("null"),
    )


def _with_schema(run: Run, table: Table, config: Entry, by_place: bool) -> Table:
    """As in Spark, a value that is not of its column's type becomes NULL."""
    fields = config.entries("schema")
    if by_place and len(fields) > len(table.columns):
        raise InputError(f"{config.place}: the schema has more columns than {table.label}.")
    columns = {}
    for place, field in enumerate(fields):
        name, kind = field.get("name", str), field.get("type", str).lower().replace(" ", "")
        if kind not in _TYPES and not re.fullmatch(r"decimal\(\d+,\d+\)", kind):
            raise UsageError(f"{field.place}: the type {kind!r} is not supported.")
        stored = list(table.columns)[place] if by_place else table.column(name)
        columns[name] = f"TRY_CAST({identifier(stored)} AS {_TYPES.get(kind, kind)})"
    return table.project(columns, run.con) if columns else table
