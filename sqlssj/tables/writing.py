"""Writes a query's rows in the format that a file's extension names."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from sqlssj.errors import UsageError
from sqlssj.quoting import literal
from sqlssj.tables.atomic import check_destination, replacing
from sqlssj.tables.formats import (
    DUCKDB_COMPRESSIONS,
    FORMATS,
    SHEET_ROWS,
    compression,
    extension,
)
from sqlssj.tables.storable import storable
from sqlssj.tables.table import Workspace

log = logging.getLogger("sqlssj")

_BATCH_VALUES = 1_000_000
_COPY_OPTIONS = {
    "parquet": "FORMAT parquet",
    "csv": "FORMAT csv, HEADER",
    "tsv": "FORMAT csv, HEADER, DELIMITER '\t'",
    "jsonl": "FORMAT json",
    "json": "FORMAT json, ARRAY",
}
_TEXT = ("csv", "tsv", "jsonl", "json")
_READ_ONLY = (".xls", ".xlsm", ".ods")
# Each pattern opens with a literal, which `re` finds many times faster than one of a set.
_FORMULAS = [
    re.compile(rb'=(?<![^\n,\t"].)'),
    *(re.compile(rb'\%c(?<![^\n,\t"].)[^\n,\t]*[(|!]' % sign) for sign in b"+-@"),
]


def output_format(path: str | os.PathLike[str]) -> str:
    """The format for `path`. Call it early, so that a long job does not fail at its end."""
    suffix, packed = extension(Path(path)), compression(Path(path))
    kind = None if suffix in _READ_ONLY else FORMATS.get(suffix)
    if kind is None or packed not in (DUCKDB_COMPRESSIONS if kind in _TEXT else [None]):
        raise UsageError(
            f"Cannot write {path}: end its name in .parquet, .orc, .avro, .xlsx, .csv, .tsv, "
            ".jsonl or .json. The last four may add .gz or .zst."
        )
    check_destination(path)
    return kind


def write_table(workspace: Workspace, select: str, path: str | os.PathLike[str]) -> int:
    """Streams the rows to `path`, and gives their number."""
    kind = output_format(path)
    select = storable(workspace.con, select, kind)
    with replacing(path) as draft:
        if kind in _COPY_OPTIONS:
            packing = f", COMPRESSION {packed}" if (packed := compression(draft)) else ""
            copy = f"COPY ({select}\n) TO {literal(draft)} ({_COPY_OPTIONS[kind]}{packing})"
            rows = int(workspace.con.execute(copy).fetchall()[0][0])
            if kind in ("csv", "tsv") and not packed and rows < SHEET_ROWS:
                _warn_of_formulas(draft)
            return rows
        batches = _batches(workspace.con.sql(select))
        if kind == "xlsx":
            from sqlssj.tables.xlsx import write_xlsx

            return write_xlsx(batches, draft)
        if kind == "orc":
            from sqlssj.tables.orc import write_orc

            return write_orc(batches, draft)
        from sqlssj.tables.avro_writing import write_avro

        return write_avro(batches, draft)


def _batches(relation: duckdb.DuckDBPyRelation) -> Any:
    """An Arrow reader of the rows, whose failures are DuckDB's and not taken for the disk's."""
    import pyarrow

    reader = relation.to_arrow_reader(max(_BATCH_VALUES // len(relation.columns), 2048))

    def batches() -> Iterator[Any]:
        try:
            yield from reader
        except OSError as error:
            raise duckdb.Error(str(error)) from error

    return pyarrow.RecordBatchReader.from_batches(reader.schema, batches())


def _warn_of_formulas(path: Path) -> None:
    """CSV cannot mark a value as text, and an escape would change it for every other reader."""
    with path.open("rb") as file:
        while chunk := file.read(2**22) + file.readline():
            if any(formula.search(chunk) for formula in _FORMULAS):
                log.warning(
                    "A spreadsheet would take some of this CSV's values for formulas. "
                    "To open the rows in one, use -o FILE.xlsx, which keeps them as text."
                )
                return
