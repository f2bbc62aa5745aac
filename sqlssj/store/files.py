"""Writes and reads a store's files in each format.

Their columns and dialect are known, so none of the guessing that a user's table needs is done.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlssj.quoting import literal
from sqlssj.tables.files import sql_paths
from sqlssj.tables.table import Scan, Workspace
from sqlssj.tables.writing import write_table

_PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2"
_COPY_OPTIONS = {"parquet": _PARQUET, "hive": _PARQUET, "csv": "FORMAT csv, HEADER"}
_TEXT_COLUMNS = ("kind", "text", "tag")
_LONGEST_CSV_ROW = 32_000_000  # the longest line that is loaded, if it is all quotes


def file_name(format: str, table: str, key_name: str, key: int) -> str:
    if format == "hive":
        return f"{table}/{key_name}={key}/part.parquet"
    return f"{table}/{key_name}-{key}.{format}"


def write_file(workspace: Workspace, format: str, select: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if format in _COPY_OPTIONS:
        workspace.con.execute(f"COPY ({select}) TO {literal(path)} ({_COPY_OPTIONS[format]})")
    else:
        write_table(workspace, select, path)


def scan_files(
    workspace: Workspace, format: str, paths: Sequence[Path], columns: Sequence[str]
) -> Scan:
    """A scan of Avro can be read only once."""
    types = {name: "VARCHAR" if name in _TEXT_COLUMNS else "INTEGER" for name in columns}
    if not paths:
        nulls = ", ".join(f"NULL::{kind} AS {name}" for name, kind in types.items())
        return Scan(f"FROM (SELECT {nulls} LIMIT 0)")
    if format in ("parquet", "hive"):
        return Scan(f"FROM read_parquet({sql_paths(paths)}, hive_partitioning = false)")
    if format == "csv":
        longest = max(path.stat().st_size for path in paths)
        size = min(longest, _LONGEST_CSV_ROW) + 1024
        # Text has line breaks in it, which leave no safe place to start a second thread.
        text = f", parallel = false, max_line_size = {size}, buffer_size = {size}"
        return Scan(
            f"FROM read_csv({sql_paths(paths)}, columns = {literal(types)}, header = true, "
            "auto_detect = false, delim = ',', quote = '\"', escape = '\"', new_line = '\\n', "
            f"allow_quoted_nulls = false, hive_partitioning = false{text * ('text' in types)})"
        )
    return _scan_through_arrow(workspace, format, paths, types)


def _scan_through_arrow(
    workspace: Workspace, format: str, paths: Sequence[Path], types: dict[str, str]
) -> Scan:
    import pyarrow.dataset

    from sqlssj.tables.frames import scan_arrow

    arrow_types = {"VARCHAR": pyarrow.large_string(), "INTEGER": pyarrow.int32()}
    schema = pyarrow.schema({name: arrow_types[kind] for name, kind in types.items()})
    if format == "orc":
        return scan_arrow(workspace, pyarrow.dataset.dataset(paths, schema, format="orc"))
    import polars

    def batches() -> Iterator[Any]:
        for path in paths:
            yield from polars.read_avro(path).to_arrow().cast(schema).to_batches()

    return scan_arrow(workspace, pyarrow.RecordBatchReader.from_batches(schema, batches()))
