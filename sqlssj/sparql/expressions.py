"""Compiles an expression over the columns of a relation."""

from collections.abc import Mapping
from dataclasses import replace

from sqlssj.errors import UsageError
from sqlssj.sparql.algebra import Call, Expression, Variable
from sqlssj.sparql.casts import CASTS
from sqlssj.sparql.functions import FUNCTIONS, KIND_TESTS
from sqlssj.sparql.operators import COMPARISONS, NO_TRUTH, ids_settle, truth
from sqlssj.sparql.plan import Plan
from sqlssj.sparql.terms import Term
from sqlssj.sparql.values import (
    ERROR,
    Value,
    applied,
    boolean,
    bound,
    choose,
    common_part,
    constant,
    looked_up,
)


class Expressions:
    """Stays on ids where it can. Where it cannot, it notes the variable in `wanted`, and its SQL
    is of no use until those have been looked up in the dictionary."""

    def __init__(self, plan: Plan, columns: Mapping[Variable, Value]) -> None:
        self.wanted: dict[Variable, None] = {}
        self._plan = plan
        self._columns = columns

    def condition(self, expression: Expression, lenient: bool = True) -> str:
        """If `lenient`, the caller treats an error as it does false."""
        return self._truth(expression, lenient).sql

    def value(self, expression: Expression, lenient: bool = False) -> Value:
        match expression:
            case str():
                return self._columns.get(expression, ERROR)
            case Term():
                return constant(expression)
            case Call(name, arguments):
                return self._special(name, arguments, lenient) or self._strict(name, arguments)
        raise TypeError("EXISTS must be replaced by a column first")

    def readable(self, expression: Expression, lenient: bool = False) -> Value:
        """The value with its text."""
        value = self.value(expression, lenient)
        if isinstance(expression, str) and value.id and "text" not in value.parts:
            self.wanted[expression] = None
            return looked_up(value, "pending")
        return value

    def equality_key(self, expression: Expression) -> str:
        def key(value: Value) -> Value:
            return boolean(f"equality_key({value.kind}, {value.text})")

        return applied(key, [self.readable(expression)]).sql

    def id_pair(
        self, name: str, a: Expression, b: Expression, lenient: bool
    ) -> tuple[str, str] | None:
        """The ids of both operands, if comparing them gives the answer."""
        if isinstance(a, Call) or isinstance(b, Call):
            return None
        left, right = self.value(a), self.value(b)
        stored = left.id and right.id
        if not stored and not ((left.id and right.constant) or (left.constant and right.id)):
            return None
        # A constant that the store lacks has no place in its order.
        ordered = self._plan.source.ordered_kinds if stored else frozenset()
        if not ids_settle(name, left.kinds, right.kinds, ordered, lenient):
            return None
        first, second = (each.id or str(self._plan.id(each.constant)) for each in (left, right))
        return first, second

    def _truth(self, expression: Expression, lenient: bool) -> Value:
        value = self.readable(expression, lenient)
        if value.only_kind != "boolean" or "native" not in value.parts:
            value = applied(truth, [value])
        return value if value.kinds else boolean(NO_TRUTH)

    def _strict(self, name: str, arguments: tuple[Expression, ...]) -> Value:
        if name not in FUNCTIONS:
            raise UsageError(
                f"Unknown function <{name}>. The only ones named by IRI are XSD casts."
            )
        if name in CASTS and len(arguments) != 1:
            raise UsageError(f"The cast <{name}> takes 1 argument.")
        values = [self.readable(each) for each in arguments]
        return applied(FUNCTIONS[name], values) if all(each.kinds for each in values) else ERROR

    def _special(self, name: str, arguments: tuple[Expression, ...], lenient: bool) -> Value | None:
        """What survives an error in an argument, and what can be settled on ids."""
        match name, arguments:
            case "&&" | "||" | "!", _:
                truths = [self._truth(each, lenient and name != "!") for each in arguments]
                word = {"&&": " AND ", "||": " OR ", "!": ""}[name]
                sql = word.join(each.sql for each in truths)
                result = boolean(f"({sql})" if word else f"(NOT {sql})")
                return replace(result, volatile=any(each.volatile for each in truths))
            case "bound", [variable]:
                test = bound(self.value(variable))
                return replace(
                    boolean(f"({str(test).lower() if isinstance(test, bool) else test})"),
                    certain=True,
                )
            case "if", [test, then, otherwise]:
                return applied(
                    _if, [self._truth(test, False), *map(self.readable, (then, otherwise))]
                )
            case "coalesce", _:
                return applied(_coalesce, [self.readable(each) for each in arguments])
            case "in", [needle, *items]:
                return self._among(needle, items, lenient)
            case _, [a, b] if name in COMPARISONS or name == "sameterm":
                if ids := self.id_pair(name, a, b, lenient):
                    return boolean(f"({ids[0]} {COMPARISONS.get(name, '=')} {ids[1]})")
            case _, [str(variable)] if name in KIND_TESTS:
                if isinstance((value := self.value(variable)).is_of(KIND_TESTS[name]), bool):
                    return FUNCTIONS[name](value)
        return None

    def _among(self, needle: Expression, items: list[Expression], lenient: bool) -> Value:
        if not items:
            return boolean("false")
        pairs = [self.id_pair("=", needle, item, lenient) for item in items]
        if len({pair and pair[0] for pair in pairs}) == 1 and pairs[0]:
            return boolean(f"({pairs[0][0]} IN ({', '.join(pair[1] for pair in pairs if pair)}))")

        def any_equal(value: Value, *others: Value) -> Value:
            tests = [
                FUNCTIONS["="](value, each) if value.kinds and each.kinds else ERROR
                for each in others
            ]
            return boolean(
                f"({' OR '.join(each.sql if each.kinds else NO_TRUTH for each in tests)})"
            )

        return applied(any_equal, [self.readable(each) for each in (needle, *items)])


def _if(test: Value, then: Value, otherwise: Value) -> Value:
    return choose((test.sql, lambda: then), (f"NOT {test.sql}", lambda: otherwise))


def _coalesce(*values: Value) -> Value:
    if not (real := [each for each in values if each.kinds]):
        return ERROR
    part, sqls = common_part(real)
    kinds = frozenset().union(*(each.kinds for each in real))
    certain = any(each.certain for each in real)
    return Value(kinds, {part: f"coalesce({', '.join(sqls)})"}, certain, compound=True)
