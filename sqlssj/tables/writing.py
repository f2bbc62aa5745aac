"""Writes a query's rows in the format that a file's extension names."""

import os
from pathlib import Path

from sqlssj.errors import UsageError
from sqlssj.quoting import identifier, literal
from sqlssj.tables.atomic import check_destination, replacing
from sqlssj.tables.formats import DUCKDB_COMPRESSIONS, FORMATS, compression, extension
from sqlssj.tables.table import Workspace, describe

_BATCH_ROWS = 250_000
_COPY_OPTIONS = {
    "parquet": "FORMAT parquet",
    "csv": "FORMAT csv, HEADER",
    "tsv": "FORMAT csv, HEADER, DELIMITER '\t'",
    "jsonl": "FORMAT json",
    "json": "FORMAT json, ARRAY",
}
_TEXT = ("csv", "tsv", "jsonl", "json")
# Parquet would round a HUGEINT to a double; ORC and Avro have few integer types and no UUID.
_WIDE = {"HUGEINT": "DECIMAL(38,0)", "UHUGEINT": "DECIMAL(38,0)"}
_PLAIN = _WIDE | {
    "TINYINT": "INTEGER", "SMALLINT": "INTEGER", "UTINYINT": "INTEGER", "USMALLINT": "INTEGER",
    "UINTEGER": "BIGINT", "UBIGINT": "DECIMAL(20,0)",
    "UUID": "VARCHAR", "ENUM": "VARCHAR", "INTERVAL": "VARCHAR", "TIME": "VARCHAR",
}  # fmt: skip


def output_format(path: str | os.PathLike[str]) -> str:
    """The format for `path`. Call it early, so that a long job does not fail at its end."""
    kind, packed = FORMATS.get(extension(Path(path))), compression(Path(path))
    if kind in (None, "xlsx") or packed not in (DUCKDB_COMPRESSIONS if kind in _TEXT else [None]):
        raise UsageError(
            f"Cannot write {path}: end its name in .parquet, .orc, .avro, .csv, .tsv, .jsonl or "
            ".json. The last four may add .gz or .zst."
        )
    check_destination(path)
    return str(kind)


def write_table(workspace: Workspace, select: str, path: str | os.PathLike[str]) -> int:
    """Streams the rows to `path`, and gives their number."""
    kind = output_format(path)
    if kind not in _TEXT:
        select = _recast(workspace, select, _WIDE if kind == "parquet" else _PLAIN)
    with replacing(path) as draft:
        if kind in _COPY_OPTIONS:
            packing = f", COMPRESSION {packed}" if (packed := compression(draft)) else ""
            copy = f"COPY ({select}\n) TO {literal(draft)} ({_COPY_OPTIONS[kind]}{packing})"
            return int(workspace.con.execute(copy).fetchall()[0][0])
        batches = workspace.con.sql(select).to_arrow_reader(_BATCH_ROWS)
        if kind == "orc":
            from sqlssj.tables.orc import write_orc

            return write_orc(batches, draft)
        from sqlssj.tables.avro import write_avro

        return write_avro(batches, draft)


def _recast(workspace: Workspace, select: str, types: dict[str, str]) -> str:
    casts = [
        f"{identifier(name)}::{types[base]} AS {identifier(name)}"
        for name, kind in describe(workspace.con, select).items()
        if (base := kind.partition("(")[0]) in types
    ]
    return f"SELECT * REPLACE ({', '.join(casts)}) FROM ({select}\n)" if casts else select
