"""Casts columns to types that an output format holds without loss."""

from collections.abc import Mapping

from duckdb import DuckDBPyConnection
from duckdb.sqltypes import DuckDBPyType

from sqlssj.quoting import identifier

_TEXT = "VARCHAR"
# Parquet would round a HUGEINT to a double, and an INTERVAL to milliseconds.
_PARQUET = {"hugeint": "DECIMAL(38,0)", "uhugeint": "DECIMAL(38,0)"} | dict.fromkeys(
    ["bignum", "interval", "time with time zone", "union"], _TEXT
)
_ORC = (
    _PARQUET
    | dict.fromkeys(["tinyint", "smallint", "utinyint", "usmallint"], "INTEGER")
    | {"uinteger": "BIGINT", "ubigint": "DECIMAL(20,0)"}
    | dict.fromkeys(["timestamp_s", "timestamp_ms"], "TIMESTAMP")
    | dict.fromkeys(["uuid", "enum", "time", "time_ns", "bit", "variant", "null"], _TEXT)
)
_CASTS = {
    "parquet": _PARQUET,
    "orc": _ORC,
    "avro": _ORC | {"timestamp_ns": _TEXT},
    "polars": _PARQUET | {"uuid": _TEXT, "bit": _TEXT, "variant": _TEXT},
}
_CELLS = {"boolean", "tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint",
          "uinteger", "ubigint", "double", "decimal", "date", "timestamp"}  # fmt: skip


def storable(con: DuckDBPyConnection, select: str, kind: str) -> str:
    """The query with the casts that format `kind` needs."""
    if kind not in (*_CASTS, "xlsx"):
        return select
    relation = con.sql(f"FROM ({select}\n)")  # as a subquery, repeated names get a number
    casts = []
    for name, own in zip(relation.columns, relation.types, strict=True):
        wanted = _cell_type(own) if kind == "xlsx" else _stored_type(own, _CASTS[kind])
        if wanted is not None:
            casts.append(f"{identifier(name)}::{wanted} AS {identifier(name)}")
    replaced = f" REPLACE ({', '.join(casts)})" if casts else ""
    return f"SELECT *{replaced} FROM ({select}\n)"


def _cell_type(own: DuckDBPyType) -> str | None:
    if own.id == "float":
        return "VARCHAR::DOUBLE"  # 0.1, not 0.10000000149
    if own.id == "hugeint":
        return "DECIMAL(38,0)"
    return None if own.id in _CELLS else _TEXT


def _stored_type(own: DuckDBPyType, casts: Mapping[str, str]) -> str | None:
    """The type to cast to, or None if `own` will do."""
    if own.id not in ("list", "array", "map", "struct"):
        return casts.get(own.id)
    children = {name: inner for name, inner in own.children if isinstance(inner, DuckDBPyType)}
    wanted = {name: _stored_type(inner, casts) for name, inner in children.items()}
    if own.id != "array" and not any(wanted.values()):
        return None
    types = {name: wanted[name] or str(inner) for name, inner in children.items()}
    if own.id == "struct":
        return f"STRUCT({', '.join(f'{identifier(name)} {each}' for name, each in types.items())})"
    return f"MAP({', '.join(types.values())})" if own.id == "map" else f"{types['child']}[]"
