"""Lifts a filter out of a join, so that the patterns on both sides can be ordered together."""

from sqlssj.sparql.algebra import (
    Expression,
    Filter,
    Join,
    Pattern,
    filtered,
    is_volatile,
    join,
    variables_of,
)


def lift_filters(pattern: Pattern) -> Pattern:
    if not isinstance(pattern, Join):
        return pattern
    members: list[Pattern] = []
    lifted: list[Expression] = []
    for member in pattern.members:
        if isinstance(member, Filter) and _is_self_contained(member):
            lifted += member.conditions
            member = member.pattern
        members.append(member)
    return filtered(join(*members), lifted) if lifted else pattern


def _is_self_contained(node: Filter) -> bool:
    """No other member can give a value to a variable that the conditions see as unbound."""
    return variables_of(*node.conditions) <= node.certain and not is_volatile(*node.conditions)
