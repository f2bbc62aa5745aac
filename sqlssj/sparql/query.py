"""From a query's text to its solutions, for each of the four query forms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import cast

from sqlssj.sparql import algebra
from sqlssj.sparql.algebra import (
    Call,
    Closure,
    Graph,
    Order,
    Pattern,
    Query,
    Select,
    Triple,
    Values,
    Variable,
)
from sqlssj.sparql.compiler import Compiler
from sqlssj.sparql.graph_forms import TRIPLE, constructed, described
from sqlssj.sparql.plan import Plan, Relation
from sqlssj.sparql.rewrites import optimise
from sqlssj.sparql.rewrites.bind_initially import bind_initially
from sqlssj.sparql.scope import ActiveGraph, Scope
from sqlssj.sparql.source import ABSENT, DEFAULT_GRAPH, Source
from sqlssj.sparql.terms import VALUED, Term
from sqlssj.sparql.values import boolean


@dataclass(frozen=True)
class Solutions:
    """A compiled query, short of the last steps, which depend on the form of its output."""

    form: str
    plan: Plan
    relation: Relation
    variables: tuple[Variable, ...]
    order: Order = ()


def compile_query(
    query: Query,
    source: Source,
    bindings: Mapping[Variable, Term],
    default_graph: Term | None = None,
    union_graph: bool = False,
    distributed: bool = False,
) -> Solutions:
    """Unless the query has FROM, it reads `default_graph`, or the merge of all, or the default."""
    select = (bind_initially(query, bindings) if bindings else query).select
    if query.form == "ASK":
        select = replace(select, order=(), limit=0 if select.limit == 0 else 1)
    select = cast(Select, optimise(select))
    plan = Plan(source, distributed)
    graphs = (*query.dataset.default, *query.dataset.named) if query.dataset else ()
    plan.look_up(
        [*_constants(select), *graphs, *(n for n in query.described if isinstance(n, Term))]
    )

    def ids(*names: Term) -> tuple[int, ...]:
        return tuple(sorted({plan.id(each) for each in names} - {ABSENT}))

    if query.dataset:
        graph, named = ActiveGraph(ids(*query.dataset.default)), ids(*query.dataset.named)
    elif default_graph:
        graph, named = ActiveGraph(ids(default_graph)), None
    else:
        graph, named = (
            ActiveGraph(None if union_graph and source.graph_count else (DEFAULT_GRAPH,)),
            None,
        )
    compiler = Compiler(plan, named)
    relation, order = compiler.select(select, Scope(graph, frozenset(select.variables)))
    match query.form:
        case "SELECT":
            return Solutions("SELECT", plan, relation, select.variables, order)
        case "ASK":
            answer = {"boolean": replace(boolean("count(*) > 0"), certain=True)}
            relation = plan.extended(plan.gathered(relation).having({}), answer, "answer")
            return Solutions("ASK", plan, relation, ("boolean",))
        case "CONSTRUCT":
            relation = constructed(plan, relation.keeping(select.variables), query.template)
        case "DESCRIBE":
            relation = described(compiler, plan, relation, query.described, graph)
    return Solutions(query.form, plan, relation, TRIPLE)


def _constants(root: Pattern) -> Iterator[Term]:
    """The terms whose ids the compiler is likely to want."""
    for pattern in algebra.descendants(root):
        nodes: tuple[object, ...] = ()
        match pattern:
            case Triple():
                nodes = tuple(pattern)
            case Closure():
                nodes = (pattern.subject, pattern.object)
            case Graph():
                nodes = (pattern.name,)
            case Values(_, [row]):
                nodes = row
        yield from (each for each in nodes if isinstance(each, Term))
        for call in algebra.subexpressions(*algebra.expressions(pattern)):
            if isinstance(call, Call) and call.name in ("=", "!=", "in", "sameterm"):
                compared = any(isinstance(each, str) for each in call.arguments)
                terms = (each for each in call.arguments if compared and isinstance(each, Term))
                yield from (each for each in terms if each.kind not in VALUED)
