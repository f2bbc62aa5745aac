"""Writes a variable's only possible value into the triples that use it.

The value comes from `FILTER(?x = <iri>)` or from VALUES with one row. A pinned predicate selects
one table, and a pinned subject or object a few rows. A condition that lists the values of a
repeating path's end becomes VALUES too, which tells the path where to start.
"""

from sqlssj.sparql.algebra import (
    Call,
    Closure,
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
            ends = frozenset().union(*(m.certain for m in members if isinstance(m, Closure)))
            kept, pinning = [], []
            for condition in conditions:
                variable, terms = _choices(condition) or ("", [])
                if variable in ends or (variable in free and len(terms) == 1):
                    pinning.append(Values((variable,), tuple((each,) for each in terms)))
                    free, ends = free - {variable}, ends - {variable}
                else:
                    kept.append(condition)
            if pinning:
                return filtered(pin_constants(Join((*members, *pinning))), kept)
    return pattern


def _choices(condition: Expression) -> tuple[Variable, list[Term]] | None:
    """A variable and the only terms with which it passes, if the condition says just that."""
    match condition:
        case Call("in", (str(variable), *items)):
            terms = [each for each in items if isinstance(each, Term) and each.kind not in VALUED]
            if len(terms) == len(items):
                return variable, list(dict.fromkeys(terms))
        case Call(name, (str(variable), Term() as term) | (Term() as term, str(variable))):
            if name == "sameterm" or (name == "=" and term.kind not in VALUED):
                return variable, [term]
    return None


def _pinned(member: Pattern, pins: dict[Variable, Term]) -> Pattern:
    def pinned(node: Node) -> Node:
        return pins.get(node, node) if isinstance(node, str) else node

    return Triple(*map(pinned, member)) if isinstance(member, Triple) else member
