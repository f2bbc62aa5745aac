"""XPath's constructor functions: https://www.w3.org/TR/sparql11-query/#FunctionMapping"""

from collections.abc import Callable
from functools import partial

from sqlssj.quoting import literal
from sqlssj.sparql.operators import truth
from sqlssj.sparql.terms import (
    INTEGER_RANGES,
    LEXICAL_SPACES,
    LITERALS,
    NUMBERS,
    NUMERIC_TOWER,
    XSD,
)
from sqlssj.sparql.values import SQL_TYPES, Case, Value, choose, native, packed, textual, where


def _from_string(kind: str, value: Value) -> Case:
    def result() -> Value:
        text = f"regexp_replace({value.text}, '^\\s+|\\s+$', '', 'g')"
        valid = where(f"regexp_full_match({text}, {literal(LEXICAL_SPACES[kind])})", text)
        parsed = textual(kind, valid)
        return native(kind, parsed.as_native(kind)) if kind in SQL_TYPES else parsed

    return value.is_of(["string"]), result


def _to_number(kind: str, value: Value) -> Value:
    def converted(origin: str) -> Value:
        number = value.as_native(origin)
        if origin == "boolean":
            number = f"{number}::INTEGER"
        elif kind == "integer":
            number = f"trunc({number})"
        elif origin != "float" or kind != "double":
            number = value.text  # digits convert exactly, where binary fractions do not
        return native(kind, f"TRY_CAST({number} AS {SQL_TYPES[kind]})")

    origins = [*NUMERIC_TOWER, "boolean"]
    return choose(
        *((value.is_of([origin]), partial(converted, origin)) for origin in origins),
        _from_string(kind, value),
    )


def _to_derived_integer(name: str, value: Value) -> Value:
    number = _to_number("integer", value)
    within = where("{} BETWEEN {} AND {}".format(number.sql, *INTEGER_RANGES[name]), number.text)
    return packed(["integer"], "'integer'", within, f"'{XSD}{name}'") if number.kinds else number


def _to_boolean(value: Value) -> Value:
    return choose(
        (value.is_of(NUMBERS | {"boolean"}), lambda: truth(value)), _from_string("boolean", value)
    )


def _to_string(value: Value) -> Value:
    def canonical(kind: str) -> Value:
        number = value.as_native(kind)
        if kind in ("float", "double"):
            return textual("string", f"double_string({number})")
        return textual("string", f"coalesce({native(kind, number).text}, {value.text})")

    return choose(
        *((value.is_of([kind]), partial(canonical, kind)) for kind in SQL_TYPES),
        (value.is_of(LITERALS | {"iri"}), lambda: textual("string", value.text)),
    )


def _to_instant(kind: str, value: Value) -> Value:
    other, pattern, replacement = {
        "date": ("dateTime", "T[0-9:.]+", ""),
        "dateTime": ("date", r"^-?\d+-\d\d-\d\d", r"\0T00:00:00"),
    }[kind]
    converted = f"regexp_replace({value.text}, '{pattern}', '{replacement}')"
    return choose(
        (value.is_of([kind]), lambda: textual(kind, value.text)),
        (value.is_of([other]), lambda: textual(kind, converted)),
        _from_string(kind, value),
    )


CASTS: dict[str, Callable[[Value], Value]] = {
    XSD + "string": _to_string,
    XSD + "boolean": _to_boolean,
    **{XSD + kind: partial(_to_number, kind) for kind in NUMERIC_TOWER},
    **{XSD + name: partial(_to_derived_integer, name) for name in INTEGER_RANGES},
    **{XSD + kind: partial(_to_instant, kind) for kind in ("date", "dateTime")},
}
