"""The repeating property paths, as recursive SQL that starts from the end that is known.

https://www.w3.org/TR/sparql11-query/#defn_evalALP
"""

from collections.abc import Mapping
from dataclasses import replace

from sqlssj.engine.steps import WHOLE
from sqlssj.quoting import identifier
from sqlssj.sparql.algebra import Closure, Node, Triple, Variable, Variables
from sqlssj.sparql.joins import join
from sqlssj.sparql.lookups import encoded
from sqlssj.sparql.plan import NOTHING, Plan, Relation
from sqlssj.sparql.scans import named_graphs, scans
from sqlssj.sparql.scope import ActiveGraph
from sqlssj.sparql.source import ABSENT
from sqlssj.sparql.terms import Term
from sqlssj.sparql.unions import union
from sqlssj.sparql.values import Value, constant

_ORIGIN, _NODE = "origin##", "node##"


def closure(
    plan: Plan,
    path: Closure,
    edges: Relation,
    graph: ActiveGraph,
    hints: Mapping[Variable, Relation],
    nodes: Variables,
) -> Relation:
    """`nodes` are variables that other patterns confine to the nodes of the graph."""

    def starts_at(end: Node) -> float:
        if isinstance(end, Term):
            return 0
        return hints[end].spread(end) if end in hints else float("inf")

    if starts_at(path.object) < starts_at(path.subject):
        path = replace(
            path, subject=path.object, object=path.subject, source=path.target, target=path.source
        )
    start, end = path.subject, path.object
    if isinstance(start, Term) and plan.id(start) == ABSENT:
        return _standing_still(plan, start, end, graph) if path.reflexive else NOTHING

    starts = _starts(plan, path, graph, hints, nodes)
    if path.source in edges.columns:
        edges = plan.distinct(edges) if not path.transitive else plan.shared(edges)
        first = starts if path.reflexive and starts else _first_steps(plan, path, edges, starts)
        reached = _walked(plan, path, first, edges, graph)
    else:
        reached = starts if path.reflexive and starts else NOTHING
    if _ORIGIN not in reached.columns:
        return NOTHING

    origin, node = reached.columns[_ORIGIN], reached.columns[_NODE]
    columns = {each: reached.columns[each] for each in graph.variables}
    if isinstance(start, str):
        columns[start] = origin
    if isinstance(end, str) and end != start:
        return reached.having({**columns, end: node})
    goal = plan.id(end) if isinstance(end, Term) else origin.id
    return reached.having(columns).restricted(f"{node.id} = {goal}", share=0.1)


def _standing_still(plan: Plan, start: Term, end: Node, graph: ActiveGraph) -> Relation:
    if isinstance(end, Term) and end != start:
        return NOTHING
    return _in_each_graph(
        plan, Relation({end: constant(start)} if isinstance(end, str) else {}), graph
    )


def _in_each_graph(plan: Plan, relation: Relation, graph: ActiveGraph) -> Relation:
    return join(plan, relation, named_graphs(plan, graph)) if graph.variable else relation


def _starts(
    plan: Plan,
    path: Closure,
    graph: ActiveGraph,
    hints: Mapping[Variable, Relation],
    nodes: Variables,
) -> Relation | None:
    """The paths of no length from which to walk, or None to walk from every edge."""
    start = path.subject
    if isinstance(start, Term):
        starts = _in_each_graph(
            plan,
            plan.extended(Relation({}), {_NODE: plan.materialised(constant(start))}, "start"),
            graph,
        )
    elif start in hints:
        known = encoded(plan, hints[start].keeping([start]), start)
        starts = _in_each_graph(
            plan, plan.distinct(known.having({_NODE: known.columns[start]})), graph
        )
        if path.reflexive and start not in nodes:
            starts = plan.distinct(_graph_nodes(plan, graph, starts))
    elif path.reflexive:
        starts = plan.distinct(_graph_nodes(plan, graph, None))
    else:
        return None
    if _NODE not in starts.columns:
        return starts
    return starts.having({**starts.columns, _ORIGIN: starts.columns[_NODE]})


def _graph_nodes(plan: Plan, graph: ActiveGraph, among: Relation | None) -> Relation:
    ends = []
    for triple in (Triple(_NODE, "p##", "other##"), Triple("other##", "p##", _NODE)):
        found = scans(plan, [triple], graph)[0].keeping([_NODE, *graph.variables])
        ends.append(join(plan, found, among, "semi") if among else found)
    return union(plan, ends)


def _first_steps(plan: Plan, path: Closure, edges: Relation, starts: Relation | None) -> Relation:
    renamed = {path.source: _ORIGIN, path.target: _NODE}
    steps = edges.having({renamed.get(name, name): value for name, value in edges.columns.items()})
    return (
        join(plan, steps, starts.keeping(starts.columns.keys() - {_NODE}), "semi")
        if starts
        else steps
    )


def _walked(
    plan: Plan, path: Closure, first: Relation, edges: Relation, graph: ActiveGraph
) -> Relation:
    if _NODE not in first.columns:
        return NOTHING
    first = plan.gathered(plan.seal(first), [_ORIGIN])
    source, target = edges.columns[path.source], edges.columns[path.target]
    kept = [identifier(plan.column(each)) for each in (*graph.variables, _ORIGIN)]
    node = identifier(plan.column(_NODE))
    same_graph = "".join(f" AND {edges.tables}.{each} = walk.{each}" for each in kept[:-1])
    body = (
        f"SELECT {', '.join(kept)}, {node} FROM {first.tables}\n"
        "UNION\n"
        f"SELECT {', '.join(f'walk.{each}' for each in kept)}, {target.id}\n"
        f"FROM {'walk' if path.transitive else f'{first.tables} AS walk'}\n"
        f"JOIN {edges.tables} ON {source.id} = walk.{node}{same_graph}"
    )
    if path.transitive:
        body = "WITH RECURSIVE walk AS (\n    " + body.replace("\n", "\n    ") + "\n)\nFROM walk"
    name = plan.add("reached", body, {**first.needs, edges.tables: WHOLE}, "A repeating path.")
    columns = {each: first.columns[each] for each in (*graph.variables, _ORIGIN)}
    columns[_NODE] = Value(first.columns[_NODE].kinds | target.kinds, {"id": ""}, certain=True)
    reach = edges.rows ** (0.5 if path.transitive else 0.1)
    return plan.over(name, {v: x.bare() for v, x in columns.items()}, first.rows * (1 + reach))
