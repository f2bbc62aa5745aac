"""Reads JSON Lines, or a JSON array of objects, with types taken from every row."""

import json
from collections.abc import Sequence
from pathlib import Path

from sqlssj.errors import InputError
from sqlssj.quoting import identifier, literal
from sqlssj.tables.files import sql_paths
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace
from sqlssj.tables.text import as_utf8, sample

_NUMBERS = ("BIGINT", "UBIGINT", "HUGEINT", "DOUBLE")


def scan_json(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    """Strings stay text: `read_json` would turn those that resemble dates or UUIDs into them."""
    files = [as_utf8(workspace, path, sample(path, options.encoding)[1]) for path in paths]
    arguments = f"{sql_paths(files)}, format = 'auto', hive_partitioning = false"
    [[found]] = workspace.con.execute(
        f"SELECT json_group_structure(json) FROM read_json_objects({arguments})"
    ).fetchall()
    structure = json.loads(found or "null")
    if found is None:
        raise InputError(f"{paths[0]} is empty, so its columns are unknown.")
    if not isinstance(structure, dict):
        raise InputError(f"{paths[0]} is not a table: each of its rows must be a JSON object.")
    # Read as text, a number gets the narrowest type that fits, by the rule for CSV.
    untyped = frozenset(name for name, kind in structure.items() if kind in _NUMBERS)
    if not structure or len({name.lower() for name in structure} - {""}) < len(structure):
        raise InputError(
            f"{paths[0]}: its keys cannot name columns. Each must be a name, and no two may "
            "differ only in letter case."
        )
    types = {
        name: "VARCHAR" if name in untyped else _sql_type(kind) for name, kind in structure.items()
    }
    select = f"FROM read_json({arguments}, records = true, columns = {literal(types)})"
    return Scan(select, portable=files == list(paths), untyped=untyped)


def _sql_type(structure: object) -> str:
    match structure:
        case dict():
            fields = (f"{identifier(name)} {_sql_type(inner)}" for name, inner in structure.items())
            return f"STRUCT({', '.join(fields)})"
        case [inner]:
            return f"{_sql_type(inner)}[]"
    return "VARCHAR" if structure in ("NULL", "JSON") else str(structure)
