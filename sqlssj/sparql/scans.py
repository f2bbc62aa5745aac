"""The leaves of a plan: triple patterns, the named graphs and VALUES."""

import json
from collections.abc import Sequence

from sqlssj.engine.steps import ANYHOW
from sqlssj.quoting import literal
from sqlssj.sparql.algebra import Node, Triple, Values, Variable
from sqlssj.sparql.plan import NOTHING, Plan, Relation
from sqlssj.sparql.scope import ActiveGraph
from sqlssj.sparql.source import ABSENT, DEFAULT_GRAPH, Arm, Scan
from sqlssj.sparql.terms import RESOURCES, Term, local_name
from sqlssj.sparql.values import Value, constant

_IRI = frozenset({"iri"})


def scans(plan: Plan, triples: Sequence[Triple], graph: ActiveGraph) -> list[Relation]:
    """Relations whose join is the basic graph pattern."""
    only_named = graph.variable or (graph.ids is not None and DEFAULT_GRAPH not in graph.ids)
    if triples and (graph.ids == () or (only_named and not plan.source.graph_count)):
        return [NOTHING]
    stars: dict[object, list[Triple]] = {}
    for triple in dict.fromkeys(triples):
        # In a merge, one subject's triples can come from different graphs.
        stars.setdefault(triple if graph.merged else triple.subject, []).append(triple)
    relations: list[Relation] = []
    for star in stars.values():
        arms = [Arm(_id(plan, each.predicate), _id(plan, each.object)) for each in star]
        subject = _id(plan, star[0].subject)
        absent = subject == ABSENT or any(ABSENT in arm for arm in arms)
        if absent or not all(plan.source.profile(arm.predicate) for arm in arms):
            return [NOTHING]
        relations += (
            _scanned(plan, each, star, arms, graph) for each in plan.source.scans(subject, arms)
        )
    return [plan.distinct(each) for each in relations] if graph.merged else relations


def named_graphs(plan: Plan, graph: ActiveGraph) -> Relation:
    """A row for each graph that the variable ranges over."""
    assert graph.variable
    alias = plan.table_name("graph")
    count = plan.source.graph_count if graph.ids is None else len(graph.ids)
    column = Value(RESOURCES, {"id": f"{alias}.g"}, certain=True)
    relation = Relation(
        {graph.variable: column}, f"graphs AS {alias}", {"graphs": ANYHOW}, max(count, 1)
    )
    return relation if graph.ids is None else relation.restricted(_among(f"{alias}.g", graph.ids))


def inline_data(plan: Plan, node: Values) -> Relation:
    if not node.rows:
        return NOTHING
    if len(node.rows) == 1:
        given = zip(node.variables, node.rows[0], strict=True)
        return Relation({variable: constant(term) for variable, term in given if term})
    columns = {}
    for place, variable in enumerate(node.variables):
        if kinds := frozenset(term.kind for row in node.rows if (term := row[place])):
            struct = f"data.terms[{place + 1}]"
            columns[variable] = Value(kinds, {"term": struct}, variable in node.certain)
    rows = [[term and term._asdict() for term in row] for row in node.rows]
    tables = f"({unnested(rows, [dict.fromkeys(Term._fields, 'VARCHAR')])} AS terms) AS data"
    return plan.seal(Relation(columns, tables, rows=len(node.rows), name="inline_data"))


def unnested(items: Sequence[object], shape: object) -> str:
    """A query with a row for each item. DuckDB reads JSON fifty times faster than VALUES."""
    text = literal(json.dumps(items, ensure_ascii=False))
    return f"SELECT unnest(from_json({text}, {literal(json.dumps([shape]))}))"


def _id(plan: Plan, node: Node) -> int | None:
    return plan.id(node) if isinstance(node, Term) else None


def _among(column: str, ids: tuple[int, ...]) -> str:
    if len(ids) == 1:
        return f"{column} = {ids[0]}"
    return f"{column} IN ({', '.join(map(str, ids))})" if ids else "false"


def _scanned(
    plan: Plan, scan: Scan, star: list[Triple], arms: list[Arm], graph: ActiveGraph
) -> Relation:
    if not scan.table:
        return NOTHING
    source, first = plan.source, star[min(scan.objects)]
    word = first.predicate.text if isinstance(first.predicate, Term) else "triple"
    alias = plan.table_name(word if len(scan.objects) == 1 else f"{_word(first.subject)}_star")
    columns: dict[Variable, Value] = {}
    where = [f"{alias}.{column} {test}" for column, test in scan.tests]

    def place(node: Node, column: str, kinds: frozenset[str], distinct: float) -> None:
        sql = f"{alias}.{column}"
        if isinstance(node, Term):
            where.append(f"{sql} = {plan.id(node)}")
        elif node not in columns:
            columns[node] = Value(kinds, {"id": sql}, True, None, distinct)
        elif columns[node].id != sql:
            where.append(f"{sql} = {columns[node].id}")

    estimates = []
    for index, column in scan.objects.items():
        triple, arm = star[index], arms[index]
        profile = source.profile(arm.predicate)
        assert profile
        rows: float = profile.rows
        if arm.object is not None:
            rows = (
                source.matches(arm.predicate, arm.object)
                if arm.predicate
                else rows / max(profile.objects, 1)
            )
        estimates.append(
            rows / max(profile.subjects, 1) if isinstance(triple.subject, Term) else rows
        )
        if triple is first:
            place(triple.subject, "s", profile.subject_kinds, profile.subjects)
        if arm.predicate is None:
            place(triple.predicate, "p", _IRI, source.predicate_count)
        place(triple.object, column, profile.object_kinds, profile.objects)
    if graph.variable:
        place(graph.variable, "g", RESOURCES, source.graph_count)
    if graph.ids is None:
        where += [f"{alias}.g <> {DEFAULT_GRAPH}"] if graph.variable else []
    elif source.graph_count:
        where.append(_among(f"{alias}.g", graph.ids))

    table, rows = scan.table, max(min(estimates), 1)
    about = tuple(" ".join(map(_shown, star[index])) for index in scan.objects)
    name = alias.rpartition("_")[0]
    return Relation(
        columns, f"{table} AS {alias}", {table: ANYHOW}, rows, tuple(where), name, about
    )


def _word(node: Node) -> str:
    return local_name(node.partition("#")[0] if isinstance(node, str) else node.text)


def _shown(node: Node) -> str:
    return f"?{node}" if isinstance(node, str) else str(node)[:200]
