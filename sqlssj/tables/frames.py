"""Hands Arrow data, and whatever converts to it, to DuckDB."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import pyarrow
import pyarrow.parquet

from sqlssj.errors import InputError, UsageError
from sqlssj.tables.files import sql_paths
from sqlssj.tables.table import Scan, Workspace

_numbers = count(1)


def scan_frame(workspace: Workspace, frame: Any, role: str) -> Scan:
    """A Polars, pandas or Arrow table, or a DuckDB relation of any connection."""
    if type(frame).__name__ == "LazyFrame":
        frame = frame.collect()
    if not hasattr(frame, "__arrow_c_stream__"):
        raise UsageError(f"{role} must be a path or a table, not a {type(frame).__name__}.")
    try:
        return scan_arrow(workspace, pyarrow.table(frame))
    except (pyarrow.ArrowException, ValueError) as error:
        raise InputError(f"{role} cannot be read as a table: {error}") from error


def scan_arrow(workspace: Workspace, data: Any) -> Scan:
    """An Arrow table or dataset, which DuckDB may scan many times."""
    name = f"arrow_input_{next(_numbers)}"
    workspace.con.register(name, data)
    return Scan(f"FROM {name}", portable=False)


def scan_spooled(workspace: Workspace, tables: Iterable[Any]) -> Scan:
    """Arrow tables that are slow to decode, kept as Parquet so that they are decoded once."""
    files = []
    for table in tables:
        files.append(workspace.scratch_file("spool.parquet"))
        pyarrow.parquet.write_table(table, files[-1], use_dictionary=False)
    reader = f"read_parquet({sql_paths(files)}, union_by_name = true, hive_partitioning = false)"
    return Scan(f"FROM {reader}", portable=False)
