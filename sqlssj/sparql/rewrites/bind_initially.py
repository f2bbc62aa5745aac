"""Gives variables their values before the query runs, wherever in the query they occur."""

from collections.abc import Mapping
from dataclasses import replace

from sqlssj.errors import UsageError, suggestion
from sqlssj.sparql import algebra
from sqlssj.sparql.algebra import Expression, Extend, Join, Pattern, Query, Values, Variable, join
from sqlssj.sparql.terms import Term


def bind_initially(query: Query, bindings: Mapping[Variable, Term]) -> Query:
    def given(variables: frozenset[Variable]) -> list[Values]:
        return [Values((v,), ((term,),)) for v, term in bindings.items() if v in variables]

    def substituted(leaf: Expression) -> Expression:
        return bindings.get(leaf, leaf) if isinstance(leaf, str) else leaf

    def rewrite(node: Pattern) -> Pattern:
        if isinstance(node, Extend) and node.variable in bindings:
            raise UsageError(f"?{node.variable} cannot be bound: the query assigns it with AS.")
        node = algebra.with_expressions(node, substituted)
        match node:
            case Join() | algebra.Graph():
                return join(node, *given(node.possible))
            case algebra.Select(inner) | algebra.Group(inner):
                return replace(node, pattern=join(inner, *given(node.possible - inner.certain)))
        return node

    select = algebra.bottom_up(query.select, rewrite)
    assert isinstance(select, algebra.Select)
    return replace(query, select=select)


def check_names(query: Query, variables: Mapping[Variable, object]) -> None:
    """A misspelt name would bind nothing, and the query would answer another question."""
    patterns = algebra.descendants(query.select)
    known = frozenset().union(*(each.mentioned for each in patterns))
    for name in variables.keys() - known:
        visible = sorted(filter(algebra.is_visible, known))
        raise UsageError(f"The query has no variable ?{name}. {suggestion(name, visible)}")
