"""GROUP BY and the set functions: https://www.w3.org/TR/sparql11-query/#aggregates

COUNT and SAMPLE pass over a value that is unbound or an error. The others fail with it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlssj.quoting import literal
from sqlssj.sparql.algebra import Aggregate, Group, Variable, is_visible
from sqlssj.sparql.expressions import Expressions
from sqlssj.sparql.lookups import decoded, evaluated
from sqlssj.sparql.modifiers import ordering
from sqlssj.sparql.operators import arithmetic, sort_keys
from sqlssj.sparql.plan import Plan, Relation
from sqlssj.sparql.terms import LITERALS, NUMERIC_TOWER, XSD, Term
from sqlssj.sparql.values import (
    ERROR,
    Guard,
    Value,
    applied,
    choose,
    common_part,
    constant,
    native,
    numeric_kinds,
    textual,
    where,
)

_READS_TEXT = ("sum", "avg", "group_concat")
_ZERO = constant(Term("integer", "0", XSD + "integer"))


def grouped(plan: Plan, node: Group, relation: Relation, keys: Sequence[Variable]) -> Relation:
    """`keys` are those of the node, and the active graph if it varies."""
    solution = [each for each in relation.columns if is_visible(each)]
    relation, arguments = _with_arguments(plan, node, relation)
    relation, firsts = _with_first_marks(plan, node, relation, keys, arguments)
    order = ""
    if node.order:
        relation, order = ordering(plan, plan.single(relation), node.order)
    counts_only = all(each.name == "count" and not each.distinct for _, each in node.aggregates)
    if summing := plan.distributed and counts_only:
        relation = _partly_counted(plan, node, relation, keys, arguments)
    relation = plan.gathered(relation, keys)

    columns = {key: relation.columns[key].bare() for key in keys if key in relation.columns}
    listed = [value.sql for value in columns.values() if value.parts]
    rows = 1.0
    for key in columns:
        rows = min(relation.rows, rows * relation.spread(key))
    for name, aggregate in node.aggregates:
        if summing:
            columns[name] = replace(
                _count(""), parts={"native": f"coalesce(sum({relation.columns[name].sql}), 0)"}
            )
        elif name in arguments:
            only = f" FILTER ({relation.columns[firsts[name]].sql})" if name in firsts else ""
            value = relation.columns.get(arguments[name], ERROR)
            columns[name] = _aggregated(plan, aggregate, value, only, order)
        else:
            row = ", ".join(["true", *(relation.columns[each].sql for each in solution)])
            columns[name] = _count(f"DISTINCT row({row})" if aggregate.distinct else "*")
    tail = f"\nGROUP BY {', '.join(listed)}" if listed else ""
    if not listed:
        columns[plan.fresh("rows")] = _count("*")  # makes it one group even with no aggregate
        tail = "\nHAVING count(*) > 0" if keys else ""
    return plan.seal(replace(relation, columns=columns, rows=rows, name="groups"), tail)


def over_no_rows(node: Group) -> Relation:
    """The one group of an empty input."""
    empty = {
        "count": _ZERO,
        "sum": _ZERO,
        "avg": _ZERO,
        "group_concat": constant(Term("string", "")),
    }
    return Relation(
        {name: empty[each.name] for name, each in node.aggregates if each.name in empty}
    )


def _with_arguments(
    plan: Plan, node: Group, relation: Relation
) -> tuple[Relation, dict[Variable, Variable]]:
    """The relation with a column for each aggregate's argument."""
    given = {name: each for name, each in node.aggregates if each.argument is not None}
    arguments = {
        name: each.argument if isinstance(each.argument, str) else plan.fresh("argument")
        for name, each in given.items()
    }

    def compile(expressions: Expressions) -> dict[Variable, Value]:
        return {
            arguments[name]: expressions.value(each.argument)
            for name, each in given.items()
            if each.argument is not None and not isinstance(each.argument, str)
        }

    relation, computed = evaluated(plan, relation, compile)
    relation = plan.extended(relation, computed, "arguments")
    read = [arguments[name] for name, each in given.items() if each.name in _READS_TEXT]
    return decoded(plan, relation, read), arguments


def _with_first_marks(
    plan: Plan,
    node: Group,
    relation: Relation,
    keys: Sequence[Variable],
    arguments: dict[Variable, Variable],
) -> tuple[Relation, dict[Variable, Variable]]:
    """Marks one row of each term in a group. SQL's DISTINCT would take `1` and `01` for one."""
    firsts = {
        name: plan.fresh("first")
        for name, each in node.aggregates
        if each.distinct and each.name in _READS_TEXT
    }
    if not firsts:
        return relation, {}
    relation = plan.gathered(relation, keys)
    marks = {}
    for name, mark in firsts.items():
        values = [relation.columns.get(each, ERROR) for each in (*keys, arguments[name])]
        same = ", ".join(value.sql for value in values if value.parts)
        marks[mark] = native(
            "boolean", f"row_number() OVER ({same and f'PARTITION BY {same}'}) = 1"
        )
    return plan.extended(relation, marks, "first_of_each"), firsts


def _partly_counted(
    plan: Plan,
    node: Group,
    relation: Relation,
    keys: Sequence[Variable],
    arguments: dict[Variable, Variable],
) -> Relation:
    """The counts of each group within each partition."""
    columns = {key: relation.columns[key].bare() for key in keys if key in relation.columns}
    for name, _ in node.aggregates:
        columns[name] = _count(
            relation.columns.get(arguments[name], ERROR).sql if name in arguments else "*"
        )
    columns[plan.fresh("rows")] = _count("*")
    counts = replace(relation, columns=columns, name="partial_counts")
    return plan.seal(counts, "\nGROUP BY ALL\nHAVING count(*) > 0")


def _count(what: str) -> Value:
    return replace(native("integer", f"count({what})::HUGEINT"), certain=True, volatile=True)


def _aggregated(plan: Plan, aggregate: Aggregate, value: Value, only: str, order: str) -> Value:
    """`only` is a FILTER clause and `order` an ORDER BY clause, or empty."""
    match aggregate.name:
        case "count":
            return _count(f"{'DISTINCT ' if aggregate.distinct else ''}{value.sql}")
        case "sum":
            return _sum(value, only)
        case "avg":
            count = replace(native("integer", f"(count(*){only})::HUGEINT"), volatile=True)
            return applied(_mean, [_sum(value, only), count])
        case "group_concat":
            text = value.text_if(LITERALS | {"iri"})
            joined = (
                f"string_agg({text}, {literal(aggregate.separator)}{order and ' '}{order}){only}"
            )
            return textual("string", where(f"count({text}) = count(*)", f"coalesce({joined}, '')"))
    if not value.kinds:
        return ERROR
    part, [sql] = ("id", [value.id]) if value.id else common_part([value])
    if aggregate.name == "sample":
        chosen = f"any_value({sql})"
    elif part != "term" or value.constant:
        chosen = f"{aggregate.name}({sql})"
    else:
        keys = sort_keys(value, plan.source.ordered_kinds, last=True) or []
        chosen = f"arg_{aggregate.name}({sql}, row({', '.join(keys)}))"
    complete = value.certain or aggregate.name == "sample" or f"count({value.sql}) = count(*)"
    return Value(value.kinds, {part: where(complete, chosen)}, compound=True)


def _sum(value: Value, only: str) -> Value:
    def all_within(kinds: Sequence[str]) -> Guard:
        if value.certain and value.kinds <= frozenset(kinds):
            return True
        return f"count({where(value.is_of(kinds), value.sql)}) = count(*)"

    def total(kind: str) -> Value:
        number = value.as_native(kind)
        sql = f"coalesce(sum({number}){only}, 0){'::FLOAT' if kind == 'float' else ''}"
        # An integer or decimal that is too long for its SQL type must not be left out in silence.
        return native(
            kind, sql if "native" in value.parts else where(f"count({number}) = count(*)", sql)
        )

    present = numeric_kinds(value)
    result = choose(
        ("integer" not in present and "count(*) = 0", lambda: _ZERO),
        *(
            (all_within(NUMERIC_TOWER[: rung + 1]), partial(total, kind))
            for rung, kind in enumerate(NUMERIC_TOWER)
            if kind in present
        ),
    )
    return replace(result, volatile=True)


def _mean(total: Value, count: Value) -> Value:
    return choose(
        (f"{count.sql} = 0", lambda: _ZERO), (True, lambda: arithmetic("/", total, count))
    )
