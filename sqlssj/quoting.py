"""The only way by which names and values get into generated SQL."""

from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from os import PathLike, fspath


def identifier(name: str) -> str:
    """A table or column name."""
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """A constant of the SQL type that matches the Python one."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case int() | Decimal():
            digits = format(Decimal(value), "f")
            return f"({digits})" if digits.startswith("-") else digits
        case float():
            return f"'{value}'::DOUBLE"
        case str():
            text = "'" + value.replace("'", "''") + "'"
            # A NUL would end the statement.
            return "(" + text.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else text
        case PathLike():
            return literal(fspath(value))
        case datetime():
            return f"{'TIMESTAMPTZ' if value.tzinfo else 'TIMESTAMP'} '{value.isoformat(' ')}'"
        case date():
            return f"DATE '{value.isoformat()}'"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
        case Mapping():
            return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    raise TypeError(f"no SQL constant for a {type(value).__name__}")


def comment(text: str) -> str:
    """A SQL comment that no line break in `text` can end."""
    return "\n".join(f"-- {line}".rstrip() for line in text.replace("\0", " ").splitlines())
