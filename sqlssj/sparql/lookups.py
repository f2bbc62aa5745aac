"""Joins with the dictionary, from ids to terms and back."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from sqlssj.engine.steps import ANYHOW, WHOLE, Need, by_key
from sqlssj.sparql.algebra import Variable
from sqlssj.sparql.expressions import Expressions
from sqlssj.sparql.plan import Plan, Relation, column_of
from sqlssj.sparql.values import Value, looked_up

T = TypeVar("T")
_FAR_FEWER = 4


def decoded(plan: Plan, relation: Relation, variables: Iterable[Variable]) -> Relation:
    """The relation with the text of each stored variable beside its id."""
    for variable in variables:
        value = relation.columns.get(variable)
        if value is None or not value.id or "text" in value.parts:
            continue
        table = plan.source.dictionary(value.kinds)
        if plan.distributed and relation.spread(variable) * _FAR_FEWER < plan.source.term_count:
            relation = plan.shared(relation)
            table = _terms_among(plan, table, relation, variable)
        relation = plan.single(relation)
        value = relation.columns[variable]
        outer = "" if value.certain else "LEFT "
        on = f"ON terms.id = {value.id}"
        # DuckDB hashes the table on the right, and skips what lies outside its range on the left.
        if relation.rows < plan.source.term_count:
            tables = f"{_as_terms(table)}\n{outer and 'RIGHT '}JOIN {relation.tables} {on}"
        else:
            tables = f"{relation.tables}\n{outer}JOIN {_as_terms(table)} {on}"
        needs = {table: by_key("id"), **dict.fromkeys(relation.needs, by_key(column_of(value)))}
        columns = {**relation.columns, variable: looked_up(value, "terms")}
        relation = replace(
            relation,
            columns=columns,
            tables=tables,
            needs=needs,
            joined=True,
            name=f"with_{variable}_text",
        )
    return relation


def _terms_among(plan: Plan, table: str, relation: Relation, variable: Variable) -> str:
    """The few rows of the dictionary that a variable needs, so that the rest is never shuffled."""
    ids = plan.distinct(relation.keeping([variable]))
    on = f"terms.id = {ids.columns[variable].id}"
    select = f"SELECT terms.*\nFROM {_as_terms(table)}\nSEMI JOIN {ids.tables} ON {on}"
    return plan.add("wanted_terms", select, {table: ANYHOW, ids.tables: WHOLE})


def encoded(plan: Plan, relation: Relation, variable: Variable) -> Relation:
    """The rows in which a computed variable is a term of the store, with its id."""
    if relation.columns[variable].id:
        return relation
    relation = plan.single(relation)
    value = relation.columns[variable]
    facets = {"text": value.text, "kind": value.kind, "tag": value.tag}
    on = " AND ".join(f"terms.{name} = {sql}" for name, sql in facets.items())
    stored = Value(value.kinds, {"id": "terms.id"}, certain=True, distinct=value.distinct)
    table = plan.source.dictionary(value.kinds)
    return replace(
        relation,
        columns={**relation.columns, variable: stored},
        tables=f"{_as_terms(table)}\nJOIN {relation.tables} ON {on}",
        needs=_needs_to_encode(table, relation, value),
        joined=True,
        name=f"with_{variable}_id",
    )


def _as_terms(table: str) -> str:
    return table if table == "terms" else f"{table} AS terms"


def _needs_to_encode(table: str, relation: Relation, value: Value) -> dict[str, Need]:
    if "text" in value.parts:
        return {table: by_key("text"), **dict.fromkeys(relation.needs, by_key(column_of(value)))}
    return {table: ANYHOW, **dict.fromkeys(relation.needs, WHOLE)}


def as_terms(plan: Plan, relation: Relation, variables: Iterable[Variable]) -> Relation:
    """The relation with each of these variables as a struct, the form that fits any term."""
    unpacked = [each for each in variables if "term" not in relation.columns[each].parts]
    relation = decoded(plan, relation, unpacked)
    values = {each: relation.columns[each] for each in unpacked}
    structs = {
        each: replace(v.having({"term": v.term}), compound=True) for each, v in values.items()
    }
    return plan.extended(relation, structs, "as_terms")


def evaluated(
    plan: Plan, relation: Relation, compile: Callable[[Expressions], T]
) -> tuple[Relation, T]:
    """Compiles expressions over the relation, after looking up the terms that they read."""
    result = compile(expressions := Expressions(plan, relation.columns))
    if not expressions.wanted:
        return relation, result
    relation = decoded(plan, relation, expressions.wanted)
    return relation, compile(Expressions(plan, relation.columns))
