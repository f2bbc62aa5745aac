"""When a source value equals a target value, whatever their formats and types.

Each side gets a form of one shared type, in which equal values are identical. So the forms can be
joined, grouped and partitioned on, and nothing rests on DuckDB's implicit casts, which lose digits.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlssj.checks.kinds import (
    MOST_DIGITS,
    NUMBERS,
    TIMES,
    Kind,
    common_exact,
    digits,
    is_zoned,
    kind_of,
    members,
)
from sqlssj.checks.operands import Form, Operand, unchanged
from sqlssj.errors import InputError, UsageError
from sqlssj.quoting import identifier, literal
from sqlssj.tables.spellings import spellings
from sqlssj.tables.types import Reading

_DOUBLE_DIGITS = 15  # any number this short survives a double
_TEXT_AMOUNT = "DECIMAL(38,18)"
_SPELLING_KINDS = {Kind.EXACT: "exact", Kind.FLOAT: "DOUBLE", Kind.INSTANT: "TIMESTAMPTZ",
                   Kind.TIME: "TIME", Kind.BOOLEAN: "BOOLEAN"}  # fmt: skip

Forms = tuple[Form, Form]  # for the source's value and the target's


class IncomparableError(UsageError):
    """No value of one type can equal a value of the other."""


@dataclass(frozen=True)
class Amounts:
    """Both values as numbers of one type, or as nanoseconds. NULL stands for anything else."""

    forms: Forms
    type: str


def equal_forms(source: Operand, target: Operand) -> Forms:
    source, target = _settled(source, target)
    kinds = {source.kind, target.kind}
    if kinds == {Kind.TEXT} or source.blank or target.blank:
        forms: Forms = (source.text, target.text)
    elif Kind.TEXT in kinds:
        forms = _both(_printed, source, target)
    elif _comparable(source, target):
        return _both(_typed, source, target)
    else:
        raise IncomparableError(f"Cannot compare {_described(source)} with {_described(target)}.")
    if source.table.empty_is_null or target.table.empty_is_null:
        first, second = forms
        return lambda sql: f"nullif({first(sql)}, '')", lambda sql: f"nullif({second(sql)}, '')"
    return forms


def numeric_amounts(source: Operand, target: Operand) -> Amounts | None:
    """What a numeric tolerance subtracts, unless a side cannot hold numbers."""
    sides = (source, target)
    if not all(each.kind in NUMBERS | {Kind.TEXT} or each.blank for each in sides):
        return None
    _refuse_doubts(*sides)
    if any(each.kind is Kind.FLOAT for each in sides):
        type = "DOUBLE"
    elif source.kind is target.kind is Kind.EXACT:
        scale = max(digits(source.type)[1], digits(target.type)[1])
        type = common_exact(source.type, target.type) or f"DECIMAL({MOST_DIGITS},{scale})"
    else:
        type = _TEXT_AMOUNT

    def amount(own: Operand, other: Operand, sql: str) -> str:
        if own.blank:
            return f"NULL::{type}"
        if own.kind is Kind.TEXT:
            number = _spelt(own, sql, Kind.FLOAT)
            through = other.type if other.kind is Kind.FLOAT else type
            return _cast(f"TRY_CAST({number} AS {through})", through, type)
        if type == "DOUBLE":
            return _as_double(own, other, sql)
        return own.value(sql) if own.type == type else f"TRY_CAST({own.value(sql)} AS {type})"

    return Amounts(_both(amount, source, target), type)


def time_amounts(source: Operand, target: Operand) -> Amounts | None:
    """What a time tolerance subtracts, unless a side cannot hold times."""
    if not all(each.kind in TIMES | {Kind.TEXT} or each.blank for each in (source, target)):
        return None
    _refuse_doubts(source, target)
    kind = Kind.TIME if Kind.TIME in (source.kind, target.kind) else Kind.INSTANT

    def amount(own: Operand, other: Operand, sql: str) -> str:
        if own.blank:
            return "NULL::HUGEINT"
        if own.kind is Kind.TEXT:
            type = _SPELLING_KINDS[kind]
            return _nanoseconds(f"TRY_CAST({_spelt(own, sql, kind)} AS {type})", type, False)
        zoned = kind is Kind.INSTANT and (is_zoned(other.type) or other.kind is Kind.TEXT)
        return _nanoseconds(own.value(sql), own.type, zoned)

    return Amounts(_both(amount, source, target), "HUGEINT")


def _both(form: Callable[[Operand, Operand, str], str], source: Operand, target: Operand) -> Forms:
    return lambda sql: form(source, target, sql), lambda sql: form(target, source, sql)


def _settled(source: Operand, target: Operand) -> tuple[Operand, Operand]:
    """Two texts compare as a type only if both read as it, and as text if spelt alike in doubt.

    Plain numbers or dates keep their type against mixed text, as a typed column would, so that one
    stray `n/a` does not turn every 1.10 against 1.1 into a change.
    """
    if source.is_text and target.is_text:
        first, second = source.reading, target.reading
        if (only := first or second) and not (first and second) and _is_plain(only):
            return source, target
        if (
            not (first and second and _comparable(source, target))
            or (source.kind is Kind.BOOLEAN) != (target.kind is Kind.BOOLEAN)
            or ((first.doubt or second.doubt) and first.spelling.pattern == second.spelling.pattern)
        ):
            return replace(source, reading=None), replace(target, reading=None)
    _refuse_doubts(source, target)
    return source, target


def _is_plain(reading: Reading) -> bool:
    plain_kind = kind_of(reading.type) in (Kind.EXACT, Kind.INSTANT)
    return plain_kind and reading.standard("x") == "x" and not reading.doubt


def _refuse_doubts(*operands: Operand) -> None:
    for each in operands:
        if each.reading and each.reading.doubt:
            raise InputError(each.reading.doubt)


def _comparable(source: Operand, target: Operand) -> bool:
    kinds = {source.kind, target.kind}
    if kinds == {Kind.STRUCT}:
        return _fields(source).keys() == _fields(target).keys()
    if kinds == {Kind.OTHER}:
        return source.type == target.type
    if kinds == {Kind.BOOLEAN, Kind.EXACT}:
        return True  # many databases keep a boolean as 0 or 1
    return len(kinds) == 1 or kinds == NUMBERS


def _described(operand: Operand) -> str:
    type = f"text that reads as {operand.type}" if operand.reading else operand.type
    return f"{operand.name!r} of {operand.table.label} ({type})"


def _typed(own: Operand, other: Operand, sql: str) -> str:
    value = own.value(sql)
    if own.kind in (Kind.LIST, Kind.STRUCT, Kind.MAP):
        return _nested(own, other, sql)
    if own.type == other.type:
        return value
    if Kind.BOOLEAN in (own.kind, other.kind):
        own, other = (
            replace(each, stored_type="TINYINT", reading=None)
            if each.kind is Kind.BOOLEAN
            else each
            for each in (own, other)
        )
        return _typed(own, other, sql if own.reading else f"{value}::{own.type}")
    if own.kind is other.kind is Kind.EXACT:
        common = common_exact(own.type, other.type)
        return _cast(value, own.type, common) if common else _shortest(f"{value}::VARCHAR")
    if own.kind in NUMBERS:
        return _against_float(own, other, sql)
    zoned = is_zoned(own.type) or is_zoned(other.type)
    if "_NS" in own.type + other.type:
        return _nanoseconds(value, own.type, zoned)
    return _cast(value, own.type, "TIMESTAMP WITH TIME ZONE" if zoned else "TIMESTAMP")


def _against_float(own: Operand, other: Operand, sql: str) -> str:
    """A double and, where a long exact number does not survive that, the number's digits too."""
    double = _as_double(own, other, sql)
    exact, floating = (own, other) if own.kind is Kind.EXACT else (other, own)
    if exact.kind is not Kind.EXACT or sum(digits(exact.type)) <= _DOUBLE_DIGITS:
        return double
    if not floating.is_text and (exact.is_text or digits(exact.type)[1]):
        return double  # text and decimal fractions stand for the nearest float
    lost = "NULL::VARCHAR"
    if own is exact:
        value = own.value(sql)
        restored = f"TRY_CAST({double}{'::VARCHAR' * floating.is_text} AS {own.type})"
        lost = f"CASE WHEN {restored} IS DISTINCT FROM {value} THEN {value}::VARCHAR END"
    return f"CASE WHEN {double} IS NOT NULL THEN {{'double': {double}, 'digits': {lost}}} END"


def _as_double(own: Operand, other: Operand, sql: str) -> str:
    """Text or a decimal fraction is first parsed to the other side's float, which rounds once."""
    through = "FLOAT" if other.type == "FLOAT" else "DOUBLE"
    if own.reading:
        text = own.reading.standard(own.text(sql))
        return _cast(f"CAST({text} AS {through})", through, "DOUBLE")
    whole, scale = digits(own.type) if own.kind is Kind.EXACT else (0, 0)
    if scale and (through == "FLOAT" or whole + scale > _DOUBLE_DIGITS):
        return _cast(f"{sql}::VARCHAR::{through}", through, "DOUBLE")
    return _cast(sql, own.type, "DOUBLE")


def _nanoseconds(sql: str, type: str, zoned: bool) -> str:
    """Since 1970, or since midnight. No timestamp type holds both nanoseconds and year 9999."""
    if type in ("TIME", "TIME_NS"):
        return f"epoch_ns({sql})::HUGEINT"
    if type.endswith("_NS"):
        instant = f"{sql}::TIMESTAMPTZ_NS" if zoned else sql
        count = f"epoch_ns({instant})::HUGEINT"
    else:
        count = f"epoch_us({sql}::{'TIMESTAMPTZ' if zoned else type})::HUGEINT * 1000"
    endless = f"if({sql} > '1970-01-01', 1, -1) * {10**30}"
    return f"CASE WHEN isinf({sql}) THEN {endless} ELSE {count} END"


def _nested(own: Operand, other: Operand, sql: str) -> str:
    """Members compare by these same rules. A map's entries have no order."""
    if own.type == other.type and "MAP(" not in own.type:
        return sql

    def member(name: str, value: str) -> str:
        first, second = (
            replace(each, stored_type=_fields(each)[name][1], tidy=unchanged)
            for each in (own, other)
        )
        return equal_forms(first, second)[0](value)

    if own.kind is Kind.LIST:
        return f"list_transform({sql}, lambda item: {member('child', 'item')})"
    if own.kind is Kind.MAP:
        entry = f"row({member('key', 'entry.key')}, {member('value', 'entry.value')})"
        return f"list_sort(list_transform(map_entries({sql}), lambda entry: {entry}))"
    fields = ", ".join(
        f"{identifier(folded)} := {member(folded, f'struct_extract({sql}, {literal(name)})')}"
        for folded, (name, _) in sorted(_fields(own).items())
    )
    return f"CASE WHEN {sql} IS NOT NULL THEN struct_pack({fields}) END"


def _fields(operand: Operand) -> dict[str, tuple[str, str]]:
    return {name.casefold(): (name, type) for name, type in members(operand.type).items()}


def _printed(own: Operand, other: Operand, sql: str) -> str:
    """Mixed text against a type: a text that spells such a value stands for it."""
    typed = other if own.kind is Kind.TEXT else own
    if typed.kind not in _SPELLING_KINDS:
        return own.text(sql).join(("lower(", ")") if typed.type == "UUID" else ("", ""))
    value = _spelt(own, sql, typed.kind) if own.kind is Kind.TEXT else own.value(sql)
    if typed.kind is Kind.EXACT:
        printed = _shortest(f"{value}::VARCHAR")
    else:
        type = "TIMESTAMPTZ" if typed.kind is Kind.INSTANT else typed.type
        if typed.type.endswith("_NS"):
            type = typed.type
        unsigned_zero = " + 0" * (typed.kind is Kind.FLOAT)
        printed = f"(TRY_CAST({value} AS {type}){unsigned_zero})::VARCHAR"
    return f"coalesce({printed}, {own.text(sql)})" if own.kind is Kind.TEXT else printed


def _spelt(operand: Operand, sql: str, kind: Kind) -> str:
    """The text in a form that DuckDB casts, if it is the usual spelling of that kind; else NULL."""
    known = spellings(operand.table.options)
    spelling = next(each for each in known if each.kind == _SPELLING_KINDS[kind])
    text = operand.text(sql)
    fits = f"regexp_full_match({text}, {literal(spelling.pattern)})"
    return f"CASE WHEN {fits} THEN {spelling.standard.replace('{}', text)} END"


def _shortest(number: str) -> str:
    """A number's text less the zeros that end its fraction."""
    return rf"regexp_replace({number}, '\.0*$|(\.\d*[1-9])0+$', '\1')"


def _cast(sql: str, type: str, wanted: str) -> str:
    return sql if type == wanted else f"CAST({sql} AS {wanted})"
