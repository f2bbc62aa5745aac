"""What DuckDB's logical plan of a step proves about how the step uses its inputs.

An operator that is not listed here proves nothing, which can cost a shuffle but never a row.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

# The input columns of which an output column is an unchanged copy: one, or one for each branch of
# a union. It is empty for a column that is computed, or that an outer join can fill with NULL.
Origin = frozenset[tuple[str, str]]
COMPUTED: Origin = frozenset()

# The optimisers that keep the plan in the shapes read below, and that rely on no table's contents.
OPTIMISERS = (
    "expression_rewriter", "filter_pushdown", "empty_result_pullup", "deliminator",
    "unused_columns", "cte_inlining",
)  # fmt: skip

_Node = Mapping[str, Any]
_JOINS = ("COMPARISON_JOIN", "ANY_JOIN", "ASOF_JOIN", "CROSS_PRODUCT")
_LEFT_ROWS = ("INNER", "LEFT", "SINGLE", "SEMI", "ANTI", "MARK")
_RIGHT_ROWS = ("INNER", "RIGHT")


@dataclass(frozen=True)
class Lineage:
    """A step is linear in an input if each output row comes from one row of that input, whatever
    its other rows are. Such an input can be split anyhow, as long as its partners follow."""

    reads: Mapping[str, frozenset[str]] = field(default_factory=dict)  # input to its columns
    origins: tuple[Origin, ...] | None = None  # of each output column
    linear: frozenset[str] = frozenset()
    empty: bool = False


def trace(node: _Node, tables: Mapping[int, Lineage] | None = None) -> Lineage:
    """The lineage of an operator of `json_serialize_plan`, given that of the CTEs in scope."""
    kind, tables = node["type"].removeprefix("LOGICAL_"), tables or {}
    if kind == "GET" and not node["children"]:
        return _scan(node)
    if kind == "EMPTY_RESULT":
        return Lineage(empty=True)
    if kind == "CTE_REF":
        return tables.get(node["cte_index"], Lineage())
    if kind == "MATERIALIZED_CTE":
        table, query = node["children"]
        return trace(query, {**tables, node["table_index"]: trace(table, tables)})
    children = [trace(child, tables) for child in node["children"]]
    opaque = Lineage(_merged(children))
    if any(node.get(key) for key in node if key.endswith("projection_map")) or not children:
        return opaque
    if kind == "UNION" and node["setop_all"]:
        return _union([child for child in children if not child.empty])
    if kind in _JOINS:
        return _join(kind, node.get("join_type", "INNER"), *children)
    child = children[0]
    added = (COMPUTED,) * len(node.get("expressions", ()))
    widened = None if child.origins is None else child.origins + added
    match kind:
        case "FILTER" | "ORDER_BY":
            return child
        case "PROJECTION":
            return replace(child, origins=tuple(_origins(node["expressions"], child)))
        case "UNNEST":
            return replace(child, origins=widened)
        case "WINDOW":
            return replace(opaque, origins=widened)
        case "DISTINCT" | "LIMIT":
            return replace(opaque, origins=child.origins)
        case "AGGREGATE_AND_GROUP_BY" if len(node["grouping_sets"]) <= 1:
            if not node["grouping_functions"]:
                return replace(opaque, origins=(*_origins(node["groups"], child), *added))
    return opaque


def _scan(node: _Node) -> Lineage:
    if node["qname"]["path"][-1] != "seq_scan":
        return Lineage()
    table, names = node["function_data"]["table"], node["names"]
    scanned = [
        (names[each["index"]] if each["index"] < len(names) else None, not each["child_indexes"])
        for each in node["column_indexes"]
    ]
    origins = [
        frozenset({(table, name)}) if name is not None and whole else COMPUTED
        for name, whole in scanned
    ]
    return Lineage(
        {table: frozenset(name for name, _ in scanned if name is not None)},
        tuple(origins[place] for place in node["projection_ids"] or range(len(origins))),
        frozenset({table}),
    )


def _origins(expressions: list[_Node], child: Lineage) -> Iterator[Origin]:
    for expression in expressions:
        if child.origins is not None and expression["type"] == "BOUND_REF":
            yield child.origins[expression["index"]]
        else:
            yield COMPUTED


def _union(branches: list[Lineage]) -> Lineage:
    if not branches:
        return Lineage(empty=True)
    linear = frozenset.intersection(*(branch.linear for branch in branches))
    known = [branch.origins for branch in branches if branch.origins is not None]
    origins = tuple(
        COMPUTED.union(*column) if all(column) else COMPUTED for column in zip(*known, strict=False)
    )
    return Lineage(_merged(branches), origins if len(known) == len(branches) else None, linear)


def _join(operator: str, kind: str, left: Lineage, right: Lineage) -> Lineage:
    linear = left.linear.difference(right.reads) if kind in _LEFT_ROWS else frozenset()
    if kind in _RIGHT_ROWS and operator != "ASOF_JOIN":
        linear |= right.linear.difference(left.reads)
    origins = None
    if kind in ("SEMI", "ANTI"):
        origins = left.origins
    elif kind == "MARK" and left.origins is not None:
        origins = (*left.origins, COMPUTED)
    elif kind in _LEFT_ROWS + _RIGHT_ROWS and not (left.origins is None or right.origins is None):
        origins = left.origins if kind in _LEFT_ROWS else (COMPUTED,) * len(left.origins)
        origins += right.origins if kind in _RIGHT_ROWS else (COMPUTED,) * len(right.origins)
    return Lineage(_merged([left, right]), origins, linear)


def _merged(children: list[Lineage]) -> dict[str, frozenset[str]]:
    reads: dict[str, frozenset[str]] = {}
    for child in children:
        for table, columns in child.reads.items():
            reads[table] = reads.get(table, frozenset()) | columns
    return reads
