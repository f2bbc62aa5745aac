"""The SPARQL algebra: https://www.w3.org/TR/sparql11-query/#sparqlAlgebra

It departs from the specification in three ways. Join and Union take any number of operands, and a
basic graph pattern is a Join of triples. Only the repeating property paths have a node; the
others are spelt out as joins and unions. The solution modifiers are one node, Select.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Union

from sqlssj.sparql.terms import Term

Variable = str  # without `?`. Those that the query's author cannot see contain `#`.
Variables = frozenset[Variable]
Node = Variable | Term
Order = tuple[tuple[Variable, bool], ...]  # true for descending
Expression = Union[Variable, Term, "Call", "Exists"]
VOLATILE = frozenset({"rand", "uuid", "struuid"})


@dataclass(frozen=True)
class Call:
    """An operator, a built-in function by its lower-case name, or a cast by its IRI."""

    name: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Exists:
    pattern: "Pattern"


@dataclass(frozen=True)
class Aggregate:
    name: str
    argument: Expression | None  # None is `*`
    distinct: bool = False
    separator: str = " "


class Pattern:
    """A node of the algebra, with what can be known of its variables without any data."""

    @cached_property
    def possible(self) -> Variables:
        """The variables in scope: those that a solution may bind."""
        return _bound(self, lambda child: child.possible, certainly=False)

    @cached_property
    def certain(self) -> Variables:
        """The variables that every solution binds."""
        return _bound(self, lambda child: child.certain, certainly=True)

    @cached_property
    def mentioned(self) -> Variables:
        """The variables whose values from outside could matter, as they do under EXISTS."""
        if isinstance(self, Select):
            return self.possible
        inner = (child.mentioned for child in children(self))
        return self.possible.union(*inner, variables_of(*expressions(self)))


@dataclass(frozen=True)
class Triple(Pattern):
    subject: Node
    predicate: Node
    object: Node

    def __iter__(self) -> Iterator[Node]:
        return iter((self.subject, self.predicate, self.object))


@dataclass(frozen=True)
class Closure(Pattern):
    """`*`, `+` or `?` over the edges that `pattern` gives from `source` to `target`."""

    subject: Node
    object: Node
    pattern: Pattern
    source: Variable
    target: Variable
    reflexive: bool
    transitive: bool


@dataclass(frozen=True)
class Values(Pattern):
    variables: tuple[Variable, ...]
    rows: tuple[tuple[Term | None, ...], ...]


@dataclass(frozen=True)
class Join(Pattern):
    """Triples, closures and values occur only as its members."""

    members: tuple[Pattern, ...] = ()


@dataclass(frozen=True)
class Alternatives(Pattern):
    """UNION."""

    members: tuple[Pattern, ...]


@dataclass(frozen=True)
class LeftJoin(Pattern):
    left: Pattern
    right: Pattern
    conditions: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class AntiJoin(Pattern):
    """The solutions of `left` that a left join would leave unextended."""

    left: Pattern
    right: Pattern
    conditions: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class Minus(Pattern):
    left: Pattern
    right: Pattern


@dataclass(frozen=True)
class Filter(Pattern):
    pattern: Pattern
    conditions: tuple[Expression, ...]


@dataclass(frozen=True)
class Extend(Pattern):
    pattern: Pattern
    variable: Variable
    expression: Expression


@dataclass(frozen=True)
class Graph(Pattern):
    name: Node
    pattern: Pattern


@dataclass(frozen=True)
class Group(Pattern):
    pattern: Pattern
    keys: tuple[Variable, ...]
    aggregates: tuple[tuple[Variable, Aggregate], ...]
    order: Order = ()  # in which GROUP_CONCAT takes its values


@dataclass(frozen=True)
class Select(Pattern):
    """Order, project, deduplicate and slice, in that order."""

    pattern: Pattern
    variables: tuple[Variable, ...]
    order: Order = ()
    distinct: bool = False
    offset: int = 0
    limit: int | None = None


@dataclass(frozen=True)
class Dataset:
    """FROM and FROM NAMED."""

    default: tuple[Term, ...]
    named: tuple[Term, ...]


@dataclass(frozen=True)
class Query:
    form: Literal["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"]
    select: Select
    dataset: Dataset | None = None
    template: tuple[Triple, ...] = ()
    described: tuple[Node, ...] = ()


def join(*patterns: Pattern) -> Pattern:
    """The join of the patterns, with nested joins flattened."""
    members = [m for each in patterns for m in (each.members if isinstance(each, Join) else [each])]
    if len(members) == 1 and not isinstance(members[0], Triple | Closure | Values):
        return members[0]
    return Join(tuple(members))


def filtered(pattern: Pattern, conditions: Iterable[Expression]) -> Pattern:
    if not (conditions := tuple(conditions)):
        return pattern
    if isinstance(pattern, Filter):
        return Filter(pattern.pattern, pattern.conditions + conditions)
    return Filter(pattern, conditions)


def is_visible(variable: Variable) -> bool:
    return "#" not in variable


def children(pattern: Pattern) -> tuple[Pattern, ...]:
    """The operands, not counting patterns under EXISTS."""
    match pattern:
        case Join() | Alternatives():
            return pattern.members
        case LeftJoin() | AntiJoin() | Minus():
            return pattern.left, pattern.right
        case Filter() | Extend() | Graph() | Group() | Select() | Closure():
            return (pattern.pattern,)
    return ()


def expressions(pattern: Pattern) -> tuple[Expression, ...]:
    match pattern:
        case Filter() | LeftJoin() | AntiJoin():
            return pattern.conditions
        case Extend():
            return (pattern.expression,)
        case Group():
            return tuple(a.argument for _, a in pattern.aggregates if a.argument is not None)
    return ()


def subexpressions(*roots: Expression) -> Iterator[Expression]:
    stack = list(roots)
    while stack:
        yield (expression := stack.pop())
        if isinstance(expression, Call):
            stack += expression.arguments


def variables_of(*roots: Expression) -> Variables:
    found: set[Variable] = set()
    for each in subexpressions(*roots):
        if isinstance(each, str):
            found.add(each)
        elif isinstance(each, Exists):
            found |= each.pattern.mentioned
    return frozenset(found)


def is_volatile(*roots: Expression) -> bool:
    return any(isinstance(each, Call) and each.name in VOLATILE for each in subexpressions(*roots))


def existence_tests(*roots: Expression) -> list[Exists]:
    return [each for each in subexpressions(*roots) if isinstance(each, Exists)]


def descendants(root: Pattern) -> Iterator[Pattern]:
    """The pattern and all within it, under EXISTS too."""
    stack = [root]
    while stack:
        yield (pattern := stack.pop())
        stack += children(pattern)
        stack += (test.pattern for test in existence_tests(*expressions(pattern)))


def with_leaves(root: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """The expression with `change` applied to each variable, term and EXISTS."""
    if isinstance(root, Call):
        return Call(root.name, tuple([with_leaves(each, change) for each in root.arguments]))
    return change(root)


def with_expressions(pattern: Pattern, change: Callable[[Expression], Expression]) -> Pattern:
    """The node with `change` applied to the leaves of its own expressions."""
    match pattern:
        case Filter() | LeftJoin() | AntiJoin():
            conditions = tuple(with_leaves(each, change) for each in pattern.conditions)
            return replace(pattern, conditions=conditions)
        case Extend():
            return replace(pattern, expression=with_leaves(pattern.expression, change))
        case Group():
            aggregates = tuple(
                (
                    name,
                    a
                    if a.argument is None
                    else replace(a, argument=with_leaves(a.argument, change)),
                )
                for name, a in pattern.aggregates
            )
            return replace(pattern, aggregates=aggregates)
    return pattern


def bottom_up(pattern: Pattern, rewrite: Callable[[Pattern], Pattern]) -> Pattern:
    """Applies `rewrite` to every inner node, after its operands and the patterns under EXISTS."""

    def within(leaf: Expression) -> Expression:
        return Exists(bottom_up(leaf.pattern, rewrite)) if isinstance(leaf, Exists) else leaf

    match pattern:
        case Triple() | Values() | Closure():
            return pattern
        case Join():
            pattern = join(*[bottom_up(each, rewrite) for each in pattern.members])
        case Alternatives():
            pattern = Alternatives(tuple([bottom_up(each, rewrite) for each in pattern.members]))
        case LeftJoin() | AntiJoin() | Minus():
            left, right = bottom_up(pattern.left, rewrite), bottom_up(pattern.right, rewrite)
            pattern = replace(pattern, left=left, right=right)
        case Filter() | Extend() | Graph() | Group() | Select():
            pattern = replace(pattern, pattern=bottom_up(pattern.pattern, rewrite))
    if existence_tests(*expressions(pattern)):
        pattern = with_expressions(pattern, within)
    return rewrite(pattern)


def _among(*nodes: Node) -> Variables:
    return frozenset([node for node in nodes if isinstance(node, str)])


def _bound(pattern: Pattern, of: Callable[[Pattern], Variables], certainly: bool) -> Variables:
    match pattern:
        case Triple():
            return _among(*pattern)
        case Closure():
            return _among(pattern.subject, pattern.object)
        case Values(variables, rows):
            return frozenset(
                variable
                for place, variable in enumerate(variables)
                if not certainly or all(row[place] for row in rows)
            )
        case Alternatives(members) if certainly:
            return frozenset.intersection(*[of(each) for each in members])
        case Join(members) | Alternatives(members):
            return frozenset().union(*[of(each) for each in members])
        case LeftJoin(left, right) if not certainly:
            return of(left) | of(right)
        case LeftJoin() | AntiJoin() | Minus():
            return of(pattern.left)
        case Extend(inner, variable) if not certainly:
            return of(inner) | {variable}
        case Filter(inner) | Extend(inner):
            return of(inner)
        case Graph(name, inner):
            return of(inner) | _among(name)
        case Group(inner, keys, aggregates):
            if certainly:
                return of(inner).intersection(keys)
            return frozenset([*keys, *(name for name, _ in aggregates)])
        case Select(inner, variables):
            return of(inner).intersection(variables) if certainly else frozenset(variables)
    raise TypeError(pattern)
