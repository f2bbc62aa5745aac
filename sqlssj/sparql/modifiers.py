"""ORDER BY, DISTINCT, OFFSET and LIMIT, all on ids where that is right."""

from collections.abc import Sequence
from dataclasses import replace

from sqlssj.sparql.algebra import Order, Select, Variable
from sqlssj.sparql.lookups import decoded
from sqlssj.sparql.operators import sort_keys
from sqlssj.sparql.plan import Plan, Relation
from sqlssj.sparql.values import ERROR, native


def ordering(plan: Plan, relation: Relation, order: Order) -> tuple[Relation, str]:
    """An ORDER BY clause, or nothing, over a relation that has what the clause reads."""

    def keys(place: int) -> list[str] | None:
        value = relation.columns.get(order[place][0], ERROR)
        return sort_keys(value, plan.source.ordered_kinds, last=place == len(order) - 1)

    if unread := [variable for place, (variable, _) in enumerate(order) if keys(place) is None]:
        relation = plan.single(decoded(plan, relation, unread))
    listed = [
        key + (" DESC NULLS LAST" if descending else " NULLS FIRST")
        for place, (_, descending) in enumerate(order)
        for key in keys(place) or ()
    ]
    return relation, f"ORDER BY {', '.join(listed)}" if listed else ""


def modified(
    plan: Plan, node: Select, relation: Relation, graph: Sequence[Variable]
) -> tuple[Relation, Order]:
    """The node's rows, which still hold the columns of the order that they are to be read in.

    With a `graph` variable, each graph's rows are a sequence of their own.
    """
    order, kept = node.order, {*node.variables, *graph}
    sorted_by = {variable for variable, _ in order}
    relation = relation.keeping(kept | sorted_by)
    if node.distinct and sorted_by <= kept:
        relation = plan.distinct(relation)
    elif node.distinct:
        relation, position = _numbered(plan, relation, order, graph)
        relation, order = (
            _earliest(plan, relation.keeping(kept | {position}), position),
            ((position, False),),
        )
    if node.limit is None and not node.offset:
        return relation, order
    rows = max(1, min(relation.rows, relation.rows if node.limit is None else node.limit))
    if graph:
        relation, position = _numbered(plan, relation, order, graph)
        last = (
            ""
            if node.limit is None
            else f" AND {relation.columns[position].sql} <= {node.offset + node.limit}"
        )
        return relation.restricted(f"{relation.columns[position].sql} > {node.offset}{last}"), order
    relation, clause = ordering(plan, plan.single(relation), order)
    if plan.distributed and node.limit is not None:
        leading = f"\n{clause}\nLIMIT {node.offset + node.limit}"
        relation, clause = ordering(
            plan, plan.seal(replace(relation, name="leading"), leading), order
        )
    clauses = [
        clause,
        node.limit is not None and f"LIMIT {node.limit}",
        node.offset and f"OFFSET {node.offset}",
    ]
    tail = "".join(f"\n{each}" for each in clauses if each)
    return plan.seal(replace(plan.gathered(relation), rows=rows, name="slice"), tail), order


def _numbered(
    plan: Plan, relation: Relation, order: Order, graph: Sequence[Variable]
) -> tuple[Relation, Variable]:
    relation, clause = ordering(plan, plan.single(relation), order)
    relation = plan.gathered(relation, graph)
    within = "".join(
        f"PARTITION BY {relation.columns[each].sql} " for each in graph if each in relation.columns
    )
    number = native("integer", f"row_number() OVER ({within}{clause})")
    return plan.extended(
        relation, {(position := plan.fresh("position")): number}, "numbered"
    ), position


def _earliest(plan: Plan, relation: Relation, position: Variable) -> Relation:
    """Each distinct solution, at the first position that it has."""
    columns = {name: value.bare() for name, value in relation.columns.items() if name != position}
    relation = plan.gathered(relation, columns)
    first = native("integer", f"min({relation.columns[position].sql})")
    earliest = replace(relation, columns={**columns, position: first}, name="distinct")
    return plan.seal(earliest, "\nGROUP BY ALL\nHAVING count(*) > 0")
