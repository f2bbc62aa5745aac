"""Moves each condition down to the smallest pattern that settles it.

Within a join of triples, the join planner goes on from there.
"""

from dataclasses import replace

from sqlssj.sparql.algebra import (
    Alternatives,
    AntiJoin,
    Expression,
    Extend,
    Filter,
    Graph,
    Join,
    LeftJoin,
    Minus,
    Pattern,
    existence_tests,
    filtered,
    is_volatile,
    variables_of,
)
from sqlssj.sparql.rewrites.find_anti_joins import find_anti_joins


def push_filters(pattern: Pattern) -> Pattern:
    match pattern:
        case Filter(inner, conditions):
            for condition in conditions:
                inner = _pushed(inner, condition)
            return inner
        case LeftJoin(left, right, conditions) | AntiJoin(left, right, conditions) if conditions:
            kept = []
            for condition in conditions:
                from_left = variables_of(condition) & left.possible
                if _can_move(condition) and from_left <= right.certain:
                    right = find_anti_joins(_pushed(right, condition))
                else:
                    kept.append(condition)
            return replace(pattern, right=right, conditions=tuple(kept))
    return pattern


def _can_move(condition: Expression) -> bool:
    return not is_volatile(condition) and not existence_tests(condition)


def _pushed(pattern: Pattern, condition: Expression) -> Pattern:
    if not _can_move(condition):
        return filtered(pattern, [condition])
    used = variables_of(condition)
    match pattern:
        case Filter(inner, conditions) if not isinstance(inner, Join):
            return filtered(_pushed(inner, condition), conditions)
        case Alternatives(members):
            return Alternatives(tuple([_pushed(each, condition) for each in members]))
        case LeftJoin(left, right) if used & right.possible <= left.certain:
            return replace(pattern, left=_pushed(left, condition))
        case AntiJoin() | Minus():
            return replace(pattern, left=_pushed(pattern.left, condition))
        case Extend(inner, variable) if variable not in used:
            return replace(pattern, pattern=_pushed(inner, condition))
        case Graph(name, inner) if name not in used:
            return replace(pattern, pattern=_pushed(inner, condition))
    return filtered(pattern, [condition])
