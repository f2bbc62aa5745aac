"""Writes a variable's only possible value into the triples that use it.

The value comes from `FILTER(?x = <iri>)` or from VALUES with one row. A pinned predicate selects
one table, and a pinned subject or object a few rows.
"""

from sqlssj.sparql.algebra import (
    Call,
    Expression,
    Filter,
    Join,
    Node,
    Pattern,
    Triple,
    Values,
    Variable,
    filtered,
)
from sqlssj.sparql.terms import VALUED, Term


def pin_constants(pattern: Pattern) -> Pattern:
    match pattern:
        case Join(members):
            pins = {
                variable: term
                for each in members
                if isinstance(each, Values) and len(each.rows) == 1
                for variable, term in zip(each.variables, each.rows[0], strict=True)
                if term is not None
            }
            return Join(tuple(_pinned(each, pins) for each in members)) if pins else pattern
        case Filter(Join(members), conditions):
            free = frozenset().union(*(m.certain for m in members if isinstance(m, Triple)))
            kept, pinning = [], []
            for condition in conditions:
                if (pin := _pin(condition)) and pin[0] in free:
                    pinning.append(Values((pin[0],), ((pin[1],),)))
                    free -= {pin[0]}
                else:
                    kept.append(condition)
            if pinning:
                return filtered(pin_constants(Join((*members, *pinning))), kept)
    return pattern


def _pin(condition: Expression) -> tuple[Variable, Term] | None:
    match condition:
        case Call(name, (str(variable), Term() as term) | (Term() as term, str(variable))):
            if name == "sameterm" or (name == "=" and term.kind not in VALUED):
                return variable, term
    return None


def _pinned(member: Pattern, pins: dict[Variable, Term]) -> Pattern:
    def pinned(node: Node) -> Node:
        return pins.get(node, node) if isinstance(node, str) else node

    return Triple(*map(pinned, member)) if isinstance(member, Triple) else member
