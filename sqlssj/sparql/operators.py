"""SPARQL's operators: https://www.w3.org/TR/sparql11-query/#OperatorMapping

Literals of two different known types are unequal, where the bare specification has an error.
That is the extension that the W3C's open-world tests ask for.
"""

from collections.abc import Callable
from functools import partial

from sqlssj.sparql.terms import (
    INTEGER_RANGES,
    LITERALS,
    NUMBERS,
    NUMERIC_TOWER,
    RESOURCES,
    STRINGS,
    VALUED,
    XSD,
    Kinds,
)
from sqlssj.sparql.values import (
    Case,
    Value,
    all_of,
    boolean,
    bound,
    choose,
    native,
    numeric_kinds,
    where,
)

COMPARISONS = {"=": "=", "!=": "<>", "<": "<", ">": ">", "<=": "<=", ">=": ">="}
_FALSE_IF_INVALID = ", ".join(
    f"'{XSD}{name}'" for name in [*NUMERIC_TOWER, "boolean", *INTEGER_RANGES]
)
_UNIQUE = RESOURCES | {"lang"}  # equal only to itself, and never in error
NO_TRUTH = "NULL::BOOLEAN"


def truth(value: Value) -> Value:
    """The effective boolean value."""
    return choose(
        (value.is_of(["boolean"]), lambda: boolean(value.as_native("boolean"))),
        (value.is_of(STRINGS), lambda: boolean(f"({value.text} <> '')")),
        (value.is_of(NUMBERS), lambda: boolean(f"({value.as_native('double')} NOT IN (0, 'NaN'))")),
        (
            value.is_of(["other"]),
            lambda: boolean(where(f"{value.tag} IN ({_FALSE_IF_INVALID})", "false")),
        ),
    )


def promoted(operands: list[Value], result: Callable[[str], Value]) -> list[Case]:
    """A case for each numeric type that the operands can be promoted to."""
    present = numeric_kinds(*operands)
    return [
        (
            all_of(*(each.is_of(NUMERIC_TOWER[: rung + 1]) for each in operands)),
            partial(result, kind),
        )
        for rung, kind in enumerate(NUMERIC_TOWER)
        if kind in present
    ]


def arithmetic(operator: str, left: Value, right: Value) -> Value:
    def result(kind: str) -> Value:
        kind = "decimal" if (operator, kind) == ("/", "integer") else kind
        a, b = left.as_native(kind), right.as_native(kind)
        if kind == "decimal" and operator in "*/":
            return native(kind, f"decimal_{'product' if operator == '*' else 'quotient'}({a}, {b})")
        return native(kind, f"TRY({a} {operator} {b})")

    return choose(*promoted([left, right], result))


def numeric_function(template: str, value: Value, on_integers: str = "{0}") -> Value:
    """A function that keeps its argument's numeric type."""

    def result(kind: str) -> Value:
        sql = (on_integers if kind == "integer" else template).format(value.as_native(kind))
        return native(
            kind, f"TRY(({sql})::DECIMAL(38, 18))" if kind == "decimal" else f"TRY({sql})"
        )

    return choose(*promoted([value], result))


def compare(operator: str, left: Value, right: Value) -> Value:
    sign = COMPARISONS[operator]

    def plain(a: str, b: str) -> Value:
        return boolean(f"({a} {sign} {b})")

    def numbers(kind: str) -> Value:
        a, b = left.as_native(kind), right.as_native(kind)
        if kind in ("float", "double"):
            # DuckDB puts NaN above all numbers and equal to itself; IEEE 754 gives it no order.
            unordered = " OR ".join(f"isnan({sql})" for sql in (a, b))
            answer = where(bound(left, right), str(operator == "!=").lower())
            return boolean(f"if({unordered}, {answer}, {a} {sign} {b})")
        if kind == "integer":
            return plain(a, b)
        roughly = plain(left.as_native("double"), right.as_native("double"))
        return boolean(f"coalesce({a} {sign} {b}, {roughly.sql})")

    def both(kind: str) -> bool | str:
        return all_of(left.is_of([kind]), right.is_of([kind]))

    def as_terms() -> Value:
        same = same_term(left, right).sql
        unknown = [
            all_of(a.is_of(["other"]), b.is_of(LITERALS - {"lang"}))
            for a, b in [(left, right), (right, left)]
        ]
        doubt = True in unknown or " OR ".join(each for each in unknown if isinstance(each, str))
        if doubt:
            same = (
                f"nullif({same}, false)"
                if doubt is True
                else f"if({doubt}, nullif({same}, false), {same})"
            )
        return boolean(same if operator == "=" else f"(NOT {same})")

    return choose(
        *promoted([left, right], numbers),
        (both("string"), lambda: plain(left.text, right.text)),
        (both("boolean"), lambda: plain(left.as_native("boolean"), right.as_native("boolean"))),
        (
            both("dateTime"),
            lambda: plain(f"xsd_instant({left.text})", f"xsd_instant({right.text})"),
        ),
        (both("date"), lambda: plain(f"xsd_date_gap({left.text}, {right.text})", "0")),
        (operator in ("=", "!="), as_terms),
    )


def same_term(left: Value, right: Value) -> Value:
    facets = [(left.kind, right.kind), (left.tag, right.tag)]
    tests = [f"{left.text} = {right.text}", *(f"{a} = {b}" for a, b in facets if a != b)]
    guard = bound(left, right) if len(tests) > 1 else True
    return boolean(f"({where(guard, ' AND '.join(tests), NO_TRUTH)})")


def ids_settle(operator: str, left: Kinds, right: Kinds, ordered: Kinds, lenient: bool) -> bool:
    """Whether comparing ids compares values. If `lenient`, an error may be taken for false."""
    if left == right and len(left) == 1 and left <= ordered:
        return True
    if operator not in ("=", "!="):
        return operator == "sameterm"
    if lenient and operator == "=":
        return not left & right & VALUED and not (left & NUMBERS and right & NUMBERS)
    if left <= _UNIQUE or right <= _UNIQUE:
        return True
    return "other" not in left | right and not (left & VALUED and right & VALUED)


def sort_keys(value: Value, ordered: Kinds, last: bool) -> list[str] | None:
    """The SQL to sort by, or None if the value must be looked up first.

    Ids part terms of equal value, which does no harm in the `last` key.
    """
    valued = value.kinds & VALUED
    if not value.parts:
        return []
    if value.id and (last or (valued <= ordered and len(valued & NUMBERS) <= 1)):
        return [value.id]
    if "native" in value.parts:
        return [value.sql]
    if value.id and "text" not in value.parts:
        return None
    keys = [] if value.only_kind else [f"kind_rank({value.kind})"]
    if valued:
        keys += (f"{each}_value({value.kind}, {value.text})" for each in ("rough", "exact"))
    if rest := value.kinds - VALUED:
        keys.append(value.text_if(rest))
    if rest & {"lang", "other"}:
        keys.append(where(all_of(bound(value), value.is_of(rest)), value.tag))
    return keys
