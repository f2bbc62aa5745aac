"""Reads JSON Lines, or a JSON array of objects, with types taken from every row."""

import json
from collections.abc import Sequence
from pathlib import Path

from sqlssj.errors import InputError
from sqlssj.quoting import literal
from sqlssj.tables.files import sql_paths
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace
from sqlssj.tables.text import as_utf8, sample

_NUMBERS = ("BIGINT", "UBIGINT", "HUGEINT", "DOUBLE")


def scan_json(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    """Strings stay text: `read_json` would turn those that resemble dates or UUIDs into them."""
    files = [as_utf8(workspace, path, sample(path, options.encoding)[1]) for path in paths]
    objects = f"read_json_objects({sql_paths(files)}, format = 'auto', hive_partitioning = false)"
    [[found]] = workspace.con.execute(
        f"SELECT json_group_structure(json) FROM {objects}"
    ).fetchall()
    structure = json.loads(found or "null")
    if found is None:
        raise InputError(f"{paths[0]} is empty, so its columns are unknown.")
    if not isinstance(structure, dict):
        raise InputError(f"{paths[0]} is not a table: each of its rows must be a JSON object.")
    # Read as text, a number gets the narrowest type that fits, by the rule for CSV.
    untyped = frozenset(name for name, kind in structure.items() if kind in _NUMBERS)
    types = {
        name: "VARCHAR" if name in untyped else _sql_types(kind) for name, kind in structure.items()
    }
    select = f"SELECT unnest(json_transform(json, {literal(json.dumps(types))}))"
    return Scan(f"{select}\nFROM {objects}", portable=files == list(paths), untyped=untyped)


def _sql_types(structure: object) -> object:
    match structure:
        case dict():
            return {name: _sql_types(inner) for name, inner in structure.items()}
        case list():
            return [_sql_types(inner) for inner in structure]
    return {"NULL": "VARCHAR", "JSON": "VARCHAR"}.get(str(structure), structure)
