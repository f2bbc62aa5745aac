"""Carries a subquery's order to the SELECT or GROUP_CONCAT that reads only that subquery.

The specification does not promise this, but it is the only way to order a GROUP_CONCAT.
"""

from dataclasses import replace

from sqlssj.sparql.algebra import Extend, Filter, Group, Order, Pattern, Select, is_visible


def inherit_order(pattern: Pattern) -> Pattern:
    match pattern:
        case Group(aggregates=aggregates) if all(a.name != "group_concat" for _, a in aggregates):
            return pattern
        case Group(inner, order=()) | Select(inner, order=()) if found := _ordered(inner):
            return replace(pattern, pattern=found[0], order=found[1])
    return pattern


def _ordered(pattern: Pattern) -> tuple[Pattern, Order] | None:
    """The pattern with the variables of its order in scope, and that order."""
    match pattern:
        case Filter(inner) | Extend(inner) if found := _ordered(inner):
            return replace(pattern, pattern=found[0]), found[1]
        case Select(_, variables, order, distinct) if order:
            lacking = tuple(name for name in dict(order) if name not in variables)
            if not lacking or not (distinct or any(map(is_visible, lacking))):
                return replace(pattern, variables=variables + lacking), order
    return None
