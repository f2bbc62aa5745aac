"""Gives a parsed rule its columns and types.

A text column that reads as numbers or dates is those wherever it is compared or computed with, and
stays text for functions of text. Equality is the one in `equality.py`, never an implicit cast.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import duckdb

from sqlssj.checks.accuracy import terms
from sqlssj.checks.accuracy.syntax import HOLE, Call, Name, names, parse
from sqlssj.checks.accuracy.terms import DIFFERENT, NULL, SAME, Term, call, combine, compare, formed
from sqlssj.checks.equality import IncomparableError, equal_forms, numeric_amounts
from sqlssj.checks.kinds import NUMBERS, Kind, common_exact, digits, kind_of
from sqlssj.checks.operands import Operand, column_operands
from sqlssj.checks.setting import SIDES
from sqlssj.errors import UsageError, suggestion
from sqlssj.quoting import identifier, literal
from sqlssj.tables.table import Table

_EQUALITIES = {"COMPARE_EQUAL": "=", "COMPARE_NOTEQUAL": "<>",
               "COMPARE_NOT_DISTINCT_FROM": SAME, "COMPARE_DISTINCT_FROM": DIFFERENT}  # fmt: skip
_ORDERINGS = {"COMPARE_LESSTHAN": "<", "COMPARE_LESSTHANOREQUALTO": "<=",
              "COMPARE_GREATERTHAN": ">", "COMPARE_GREATERTHANOREQUALTO": ">="}  # fmt: skip
# These take any type, so that binding to text proves nothing.
_ANY_TYPE = {
    *_EQUALITIES.values(), *_ORDERINGS.values(), "COMPARE_IN", "COMPARE_NOT_IN", "greatest",
    "least", "CASE_EXPR", "if", "ifnull", "nullif", "OPERATOR_COALESCE", "OPERATOR_TRY",
    "OPERATOR_CAST", "list_value", "row", "struct_pack",
}  # fmt: skip
_CLOCKS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


@dataclass(frozen=True)
class _Value:
    term: Term
    sides: frozenset[str] = frozenset()
    text: Term | None = None  # the same with its columns left as text, if that differs
    operand: Operand | None = None  # if it is a column
    string: str | None = None  # if it is a string constant
    vague: bool = False  # its type rests on a column that holds no value


def bind(con: duckdb.DuckDBPyConnection, rule: str, tables: Mapping[str, Table]) -> Term:
    """The rule as a boolean term. `tables` holds the source and the target."""
    tree = parse(con, rule)
    places = {name: _place(name, tables) for name in names(tree)}
    operands = {
        side: column_operands(con, table, {p[1] for p in places.values() if p and p[0] == side})
        for side, table in tables.items()
    }
    binder = _Binder(con, tables, places, operands)
    return binder.condition(binder.value(tree))


def _place(name: Name, tables: Mapping[str, Table]) -> tuple[str, str, Sequence[str]] | None:
    """The side, the column and any fields within it; None for a name such as `current_date`."""
    first, *rest = name.parts
    if rest and first.lower() in SIDES:
        return first.lower(), tables[first.lower()].column(rest[0]), rest[1:]
    having = [side for side in SIDES if tables[side].find(first)]
    if len(having) == 1:
        return having[0], tables[having[0]].column(first), rest
    if having:
        raise UsageError(f"Bad rule: both tables have {first!r}. Put source. or target. before it.")
    if rest:
        raise UsageError(f"Bad rule: the tables are named source and target, not {first!r}.")
    if first.lower() in _CLOCKS:
        return None
    known = [f"{side}.{each}" for side in SIDES for each in tables[side].columns]
    hint = suggestion(f"source.{first}", known)
    raise UsageError(f"Bad rule: no column is named {first!r} (text takes 'single quotes'). {hint}")


@dataclass(frozen=True)
class _Binder:
    con: duckdb.DuckDBPyConnection
    tables: Mapping[str, Table]
    places: Mapping[Name, tuple[str, str, Sequence[str]] | None]
    operands: Mapping[str, Mapping[str, Operand]]

    def condition(self, value: _Value) -> Term:
        if value.term.type == "BOOLEAN":
            return value.term
        if value.term.type == '"NULL"' or (value.vague and value.term.type == NULL.type):
            return call("OPERATOR_CAST", f"CAST({HOLE} AS BOOLEAN)", [value.term], "BOOLEAN")
        raise UsageError(
            f"Bad rule: {terms.described(value.term)} is {value.term.type}, where a condition is "
            "needed. Compare it with something, as in source.id = target.id."
        )

    def value(self, node: Name | Call) -> _Value:
        if isinstance(node, Name):
            return self._column(node)
        if node.text is not None:
            return _Value(Term(node.template, "VARCHAR"), string=node.text)
        if (tolerant := self._mixed_tolerance(node)) is not None:
            return _Value(tolerant, frozenset(SIDES))
        rows = [each.args for each in node.args if isinstance(each, Call) and each.op == "row"]
        if node.op == "COMPARE_EQUAL" and len(rows) == 2 and len(rows[0]) == len(rows[1]):
            pairs = tuple(replace(node, args=pair) for pair in zip(*rows, strict=True))
            return self.value(Call("CONJUNCTION_AND", "", pairs))
        args = [self.value(each) for each in node.args]
        if (term := self._logic(node.op, args)) is None:
            return self._call(node.op, node.template, args)
        return _Value(term, frozenset().union(*(each.sides for each in args)))

    def _logic(self, op: str, args: Sequence[_Value]) -> Term | None:
        """Those operators that the planner looks into."""
        match op:
            case "CONJUNCTION_AND" | "CONJUNCTION_OR":
                return combine(op.partition("_")[2], list(map(self.condition, args)))
            case "OPERATOR_NOT":
                return terms.negate(self.condition(args[0]))
            case "COMPARE_BETWEEN":
                low, high = self._plain(">=", *args[:2]), self._plain("<=", args[0], args[2])
                return combine("AND", [low, high])
            case "COMPARE_IN" | "COMPARE_NOT_IN" if any(each.sides for each in args[1:]):
                within = combine("OR", [self._equality("=", args[0], each) for each in args[1:]])
                return within if op == "COMPARE_IN" else terms.negate(within)
            case "COMPARE_EQUAL" if {args[0].sides, args[1].sides} == {
                frozenset({side}) for side in SIDES
            }:
                return self._equality(SAME, *args)
        if op in _EQUALITIES:
            return self._equality(_EQUALITIES[op], *args)
        return self._plain(_ORDERINGS[op], *args) if op in _ORDERINGS else None

    def _column(self, name: Name) -> _Value:
        if (place := self.places[name]) is None:
            return self._call("CLOCK", name.parts[0].lower(), [])
        side, column, fields = place
        operand, stored = self.operands[side][column], terms.column(side, self.tables[side], column)
        value = _Value(stored, frozenset({side}), operand=operand)
        if operand.blank:
            value = replace(value, term=NULL, vague=True)
        elif operand.reading:
            value = replace(value, term=formed(operand.value, stored, operand.type), text=stored)
        for field in fields:
            value = self._call("struct_extract", f"({HOLE}).{identifier(field)}", [value])
        return value

    def _plain(self, op: str, left: _Value, right: _Value) -> Term:
        return self.condition(self._call(op, f"({HOLE} {op} {HOLE})", [left, right]))

    def _equality(self, op: str, left: _Value, right: _Value) -> Term:
        if any(each.string is not None or each == _Value(NULL) for each in (left, right)):
            return self._plain(op, left, right)
        (first, own), (second, other) = self._operand(left), self._operand(right)
        if op in ("=", "<>"):  # here '' must not become NULL, which would make the answer NULL
            own, other = (
                replace(each, table=replace(each.table, empty_is_null=False))
                for each in (own, other)
            )
        try:
            if own.reading and other.reading:  # numbers against dates are a slip, even as text
                equal_forms(*(replace(e, stored_type=e.type, reading=None) for e in (own, other)))
            forms = equal_forms(own, other)
        except IncomparableError:
            if not (left.vague or right.vague):
                raise
            forms = equal_forms(replace(own, blank=True), other)
        return compare(op, formed(forms[0], first), formed(forms[1], second))

    def _operand(self, value: _Value) -> tuple[Term, Operand]:
        side = min(value.sides, default="source")
        if value.operand is not None:
            return terms.column(side, self.tables[side], value.operand.name), value.operand
        name = terms.described(value.term)
        return value.term, Operand(name, self.tables[side], value.term.type)

    def _mixed_tolerance(self, node: Call) -> Term | None:
        """Under `abs(a - b) <= margin`, the values that are no numbers compare as text."""
        match node:
            case Call(
                "COMPARE_LESSTHAN" | "COMPARE_LESSTHANOREQUALTO",
                args=(Call("abs", args=(Call("-", args=(Name() as a, Name() as b)),)), margin),
            ):
                values = [self._column(a), self._column(b)]
            case _:
                return None
        (first, own), (second, other) = map(self._operand, values)
        if Kind.TEXT not in (own.kind, other.kind) or not all(each.operand for each in values):
            return None
        if own.blank or other.blank or (amounts := numeric_amounts(own, other)) is None:
            return None
        for form, each in zip(amounts.forms, (own, other), strict=True):
            numbers = (
                f"FROM ({each.table.select}\n) WHERE {form(identifier(each.name))} IS NOT NULL"
            )
            if not self.con.execute(f"SELECT 1 {numbers} LIMIT 1").fetchall():
                return None
        numeric = formed(amounts.forms[0], first, amounts.type)
        pair = [numeric, formed(amounts.forms[1], second, amounts.type)]
        gap = call("abs", f"abs({HOLE})", [call("-", f"({HOLE} - {HOLE})", pair, "")], amounts.type)
        close = self._plain(_ORDERINGS[node.op], _Value(gap), self.value(margin))
        words = combine("AND", [compare(SAME, numeric, NULL), self._equality("=", *values)])
        return combine("OR", [close, words])

    def _call(self, op: str, template: str, args: Sequence[_Value]) -> _Value:
        sides = frozenset().union(*(each.sides for each in args))
        vague = any(each.vague for each in args)
        bound, failures = [], []
        for choice in self._choices(op, template, args):
            try:
                bound.append(self._typed(op, template, choice))
            except duckdb.Error as error:
                failures.append(error)
        if bound:
            text = next((each for each in bound[1:] if each.type == "VARCHAR"), None)
            return _Value(bound[0], sides, text if op in _ANY_TYPE else None, vague=vague)
        if vague and not isinstance(failures[0], duckdb.CatalogException):
            return _Value(NULL, sides, vague=True)
        raise _explained(failures[0], call(op, template, [each.term for each in args], ""))

    def _choices(self, op: str, template: str, args: Sequence[_Value]) -> Iterator[list[Term]]:
        """The arguments as typed values or as text, in the order of preference."""
        typed, texts = [each.term for each in args], [each.text or each.term for each in args]
        if op == "-" and len(args) == 2 and all(each.sides for each in args):
            typed = _signed(*typed)
        read = [each.term.type for each in args if each.text]
        if not read:
            yield typed
        elif op not in _ANY_TYPE or template.endswith(f"{HOLE} AS VARCHAR)"):
            yield from (texts, typed, [texts[0], *typed[1:]], [typed[0], *texts[1:]])
        else:
            constants = [self._constant(each, read[0]) for each in args]
            if None not in constants:
                yield [each for each in constants if each]
            # Numbers must not silently be put in the order of the alphabet.
            if None in constants or op not in _ORDERINGS.values():
                yield texts

    def _constant(self, value: _Value, type: str) -> Term | None:
        """An argument beside a column that reads as `type`; None for a string that is no such."""
        if value.string is None:
            return value.term
        if kind_of(type) in NUMBERS:
            return (
                Term(f"({value.string})", type) if _PLAIN_NUMBER.fullmatch(value.string) else None
            )
        cast = f"SELECT TRY_CAST({literal(value.string)} AS {type}) IS NOT NULL"
        return value.term if self.con.execute(cast).fetchall()[0][0] else None

    def _typed(self, op: str, template: str, args: Sequence[Term]) -> Term:
        """Binding in WHERE too refuses aggregates and `unnest`."""
        term = call(op, template, args, "")
        row = ", ".join(f"NULL::{each.type} AS {each.alias}" for each in term.columns) or "1"
        query = f"SELECT {term.sql} FROM (SELECT {row}) WHERE ({term.sql}) IS NULL"
        return call(op, template, args, str(self.con.sql(query).types[0]))


def _signed(first: Term, second: Term) -> list[Term]:
    """Integers in a type that can hold their difference."""
    pair = [first, second]
    if NULL in pair or any(kind_of(e.type) is not Kind.EXACT or digits(e.type)[1] for e in pair):
        return pair
    wide = common_exact(first.type, second.type)
    return [
        each
        if wide in (None, each.type)
        else formed(f"CAST({{}} AS {wide})".format, each, str(wide))
        for each in pair
    ]


def _explained(error: duckdb.Error, term: Term) -> UsageError:
    reason = re.sub(r"^[\w ]+ Error: ", "", str(error)).partition("\n\n")[0]
    reason = re.split(r"\s*(?:You might need|Candidate functions| - an explicit cast)", reason)[0]
    reason = " ".join(reason.replace("WHERE clause", "A rule").split()).rstrip(".")
    texts = [each for each in term.args if each.op == "COLUMN" and each.type == "VARCHAR"]
    hint = ""
    if texts and "VARCHAR" in reason:
        hint = (
            f" {terms.described(texts[0])} is text, since not all its values are numbers or dates. "
            "Use TRY_CAST, or name the text that stands for no value with --read null=TEXT."
        )
    return UsageError(f"Bad rule, at {terms.described(term)[:200]}: {reason}.{hint}")
