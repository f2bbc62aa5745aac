"""Matching a pattern once for each outer solution, without a correlated subquery."""

from collections.abc import Iterable

from sqlssj.sparql import algebra
from sqlssj.sparql.algebra import (
    AntiJoin,
    Expression,
    Extend,
    Filter,
    Graph,
    LeftJoin,
    Minus,
    Pattern,
    Select,
    Variable,
    Variables,
)
from sqlssj.sparql.plan import Plan, Relation
from sqlssj.sparql.terms import RESOURCES
from sqlssj.sparql.values import Value


def keyed(
    plan: Plan, relation: Relation, variables: Iterable[Variable]
) -> tuple[Relation, Relation, Variable]:
    """The relation with a key that stands for the values of `variables`, bound or not; the
    distinct rows of those variables and the key; and the key's name."""
    wanted = set(variables)
    values = {name: value for name, value in relation.columns.items() if name in wanted}
    fields = [f"'v{n}': {x.sql}" for n, x in enumerate(values.values()) if x.parts]
    struct = f"{{{', '.join(fields)}}}" if fields else "true"
    key = plan.fresh("outer")
    relation = plan.extended(
        relation, {key: Value(RESOURCES, {"id": struct}, True, compound=True)}, "keyed"
    )
    return relation, plan.distinct(relation.keeping({*values, key})), key


def as_join(pattern: Pattern, outer: Variables) -> tuple[Pattern, list[Expression]] | None:
    """A pattern and join conditions that match as `pattern` does with the outer variables
    replaced by their values, if there are such."""
    conditions: list[Expression] = []
    if isinstance(pattern, Filter):
        conditions = [
            c for c in pattern.conditions if algebra.variables_of(c) & outer - pattern.certain
        ]
        pattern = algebra.filtered(
            pattern.pattern, (c for c in pattern.conditions if c not in conditions)
        )
    return (pattern, conditions) if _is_independent(pattern, outer) else None


def _is_independent(pattern: Pattern, outer: Variables) -> bool:
    read = algebra.variables_of(*algebra.expressions(pattern)) & outer
    match pattern:
        case Select():
            return True
        case Minus(left, right):
            return not right.mentioned & outer and _is_independent(left, outer)
        case LeftJoin(left, right) | AntiJoin(left, right):
            return (read | (right.mentioned & outer)) <= left.certain and all(
                _is_independent(each, outer) for each in (left, right)
            )
        case Extend(_, variable) if variable in outer:
            return False
        case Graph(name, inner) if name in outer and name in inner.mentioned:
            return False
    return read <= pattern.certain and all(
        _is_independent(each, outer) for each in algebra.children(pattern)
    )
