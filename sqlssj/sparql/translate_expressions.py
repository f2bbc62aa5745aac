"""Turns the syntax of an expression into calls, and lifts its aggregates out."""

from collections.abc import Callable
from math import inf

from lark import Token

from sqlssj.sparql.algebra import (
    Aggregate,
    Call,
    Exists,
    Expression,
    Extend,
    Pattern,
    Variable,
    variables_of,
)
from sqlssj.sparql.names import Names, tokens, trees
from sqlssj.sparql.syntax import Syntax
from sqlssj.sparql.terms import Term

_BINARY = "langmatches contains strstarts strends strbefore strafter strlang strdt sameterm"
_ARITIES: dict[str, tuple[int, float]] = {
    **dict.fromkeys(["rand", "now", "uuid", "struuid"], (0, 0)),
    **dict.fromkeys(_BINARY.split(), (2, 2)),
    **dict.fromkeys(["concat", "coalesce"], (0, inf)),
    **dict.fromkeys(["substr", "regex"], (2, 3)),
    "bnode": (0, 1),
    "if": (3, 3),
    "replace": (3, 4),
}
_SYNONYMS = {"uri": "iri", "isuri": "isiri"}
_UNARY = {"!": "!", "+": "positive", "-": "negative"}
MOST_OPERATORS = 200


class ExpressionReader:
    """Reads the expressions of one group or one SELECT."""

    def __init__(self, names: Names, group: Callable[[Syntax], Pattern]) -> None:
        self.aggregates: dict[Aggregate, Variable] = {}
        self._names = names
        self._group = group
        self._solution: Variable | None = None

    def read(self, syntax: Token | Syntax, aggregating: bool = False) -> Expression:
        if isinstance(syntax, Token) or syntax.data == "literal":
            return self._names.node(syntax)

        def each(parts: list[Token | Syntax]) -> tuple[Expression, ...]:
            return tuple([self.read(part, aggregating) for part in parts])

        parts = syntax.children
        match syntax.data:
            case "expression":
                return Call("||", each(parts))
            case "conjunction":
                return Call("&&", each(parts))
            case "comparison":
                return Call(str(parts[1]), each(parts[::2]))
            case "among" | "not_among":
                among = Call("in", each([parts[0], *trees(syntax)[-1].children]))
                return among if syntax.data == "among" else Call("!", (among,))
            case "sum" | "product":
                return self._arithmetic(syntax, aggregating)
            case "unary":
                return Call(_UNARY[str(parts[0])], each(parts[1:]))
            case "builtin":
                return self._builtin(syntax, each(trees(syntax)[0].children))
            case "function":
                arguments = [p for p in parts[1:] if getattr(p, "type", "") != "DISTINCT"]
                return Call(self._names.term(parts[0]).text, each(arguments))
            case "exists" | "not_exists":
                exists = Exists(self._group(trees(syntax)[0]))
                return exists if syntax.data == "exists" else Call("!", (exists,))
        if not aggregating:
            raise self._names.error(syntax, "an aggregate is not allowed here.")
        return self._aggregate(syntax)

    def ready_for(self, pattern: Pattern, *expressions: Expression) -> Pattern:
        """The pattern with the name for each solution that BNODE(text) needs, if it is called."""
        if self._solution and self._solution in variables_of(*expressions) - pattern.possible:
            return Extend(pattern, self._solution, Call("struuid", ()))
        return pattern

    def _arithmetic(self, syntax: Syntax, aggregating: bool) -> Expression:
        first, *rest = syntax.children
        if len(rest) > 2 * MOST_OPERATORS:
            raise self._names.error(syntax, f"over {MOST_OPERATORS} arithmetic operators in a row.")
        result, operator = self.read(first, aggregating), "+"
        for part in rest:
            if isinstance(part, Token) and part.type in ("PLUS", "MINUS", "STAR", "SLASH"):
                operator = str(part)
            else:
                result, operator = Call(operator, (result, self.read(part, aggregating))), "+"
        return result

    def _builtin(self, syntax: Syntax, arguments: tuple[Expression, ...]) -> Expression:
        name = _SYNONYMS.get(word := tokens(syntax)[0].lower(), word)
        least, most = _ARITIES.get(name, (1, 1))
        if not least <= len(arguments) <= most:
            number = f"{least}" if least == most else f"{least} or {most}"
            plural = "" if number == "1" else "s"
            raise self._names.error(syntax, f"{word.upper()} takes {number} argument{plural}.")
        match name, arguments:
            case "bound", [argument] if not isinstance(argument, str):
                raise self._names.error(syntax, "BOUND takes a variable.")
            case "iri", _:
                return Call(name, (*arguments, Term("string", self._names.base or "")))
            case "bnode", []:
                return Call(name, (Term("string", ""), Call("struuid", ())))
            case "bnode", _:
                self._solution = self._solution or self._names.fresh("solution")
                return Call(name, (*arguments, self._solution))
        return Call(name, arguments)

    def _aggregate(self, syntax: Syntax) -> Variable:
        word, distinct, argument, equals, separator = syntax.children
        name = str(word).lower()
        if argument == "*" and name != "count":
            raise self._names.error(argument, "only COUNT takes *.")
        if equals and (name != "group_concat" or equals != "="):
            raise self._names.error(equals, "only GROUP_CONCAT takes SEPARATOR = 'text'.")
        aggregate = Aggregate(
            name,
            None if argument == "*" else self.read(argument),
            distinct=distinct is not None,
            separator=self._names.string(separator) if isinstance(separator, Token) else " ",
        )
        return self.aggregates.setdefault(aggregate, self._names.fresh(name))
