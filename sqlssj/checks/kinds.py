"""The kinds of DuckDB types. Values of one kind can be compared."""

from enum import StrEnum

import duckdb

MOST_DIGITS = 38
_INTEGER_DIGITS = {
    "TINYINT": 3, "UTINYINT": 3, "SMALLINT": 5, "USMALLINT": 5, "INTEGER": 10, "UINTEGER": 10,
    "BIGINT": 19, "UBIGINT": 20, "HUGEINT": 39, "UHUGEINT": 39,
}  # fmt: skip


class Kind(StrEnum):
    EXACT = "exact number"
    FLOAT = "float"
    BOOLEAN = "boolean"
    INSTANT = "date or timestamp"
    TIME = "time of day"
    TEXT = "text"
    LIST = "list"
    STRUCT = "struct"
    MAP = "map"
    OTHER = "other"


NUMBERS = frozenset({Kind.EXACT, Kind.FLOAT})
TIMES = frozenset({Kind.INSTANT, Kind.TIME})

_KINDS = {
    "decimal": Kind.EXACT, "float": Kind.FLOAT, "double": Kind.FLOAT, "boolean": Kind.BOOLEAN,
    "date": Kind.INSTANT, "time": Kind.TIME, "time_ns": Kind.TIME, "varchar": Kind.TEXT,
    "enum": Kind.TEXT, "list": Kind.LIST, "array": Kind.LIST, "struct": Kind.STRUCT,
    "map": Kind.MAP,
}  # fmt: skip


def kind_of(type: str) -> Kind:
    if type in _INTEGER_DIGITS:
        return Kind.EXACT
    name = duckdb.sqltype(type).id
    return Kind.INSTANT if name.startswith("timestamp") else _KINDS.get(name, Kind.OTHER)


def digits(type: str) -> tuple[int, int]:
    """How many digits an exact type has before and after the point."""
    if type in _INTEGER_DIGITS:
        return _INTEGER_DIGITS[type], 0
    precision, scale = map(int, members(type).values())
    return precision - scale, scale


def members(type: str) -> dict[str, str]:
    """The fields of a struct, or the parameters of another type."""
    return {name: str(member) for name, member in duckdb.sqltype(type).children}


def is_zoned(type: str) -> bool:
    return type.startswith("TIMESTAMPTZ") or type == "TIMESTAMP WITH TIME ZONE"


def common_exact(first: str, second: str) -> str | None:
    """A signed type that holds every value of two exact types, if DuckDB has one."""
    whole, scale = map(max, digits(first), digits(second))
    if {first, second} <= _INTEGER_DIGITS.keys() - {"UHUGEINT"}:
        return "BIGINT" if whole <= _INTEGER_DIGITS["BIGINT"] else "HUGEINT"
    return f"DECIMAL({whole + scale},{scale})" if whole + scale <= MOST_DIGITS else None
