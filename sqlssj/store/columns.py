"""Gives a variable's column a native type if all its values have one, and fit it without loss."""

from collections.abc import Collection
from dataclasses import replace

from sqlssj.engine.steps import WHOLE, Step
from sqlssj.sparql import outputs
from sqlssj.sparql.algebra import Variable
from sqlssj.sparql.lookups import decoded
from sqlssj.sparql.query import Solutions
from sqlssj.sparql.terms import NUMBERS, VALUED
from sqlssj.sparql.values import Value
from sqlssj.store.execution import Execution

_MOST_DIGITS = 38
_CASTS = {
    "BOOLEAN": "({text} IN ('true', '1'))",
    "TIMESTAMPTZ": "xsd_instant({text})::TIMESTAMPTZ",
    "VARCHAR": "{text}",
}
# What the values of one column have in common.
_SURVEY = """{{
    'kinds': list(DISTINCT {kind}) FILTER ({text} IS NOT NULL),
    'fit_64_bits': count(TRY_CAST({text} AS BIGINT)) = count({text}),
    'whole_digits': max(length(regexp_extract({text}, '^[+-]?0*(\\d*)', 1))),
    'places': max(length(regexp_extract({text}, '\\.(\\d*[1-9])', 1))),
    'zoned': list(DISTINCT xsd_zone({text}) <> '') FILTER ({text} IS NOT NULL),
    'are_times': count(xsd_instant({text})) = count({text})
}}"""


def read_as_ids(solutions: Solutions) -> dict[Variable, str]:
    """The stored variables whose columns are just their terms' text, or the integers in it."""
    row = outputs.row_of(solutions, solutions.relation)
    types = {v: _settled(x, solutions.plan.source.integers_fit) for v, x in row.items() if x.id}
    return {name: kind for name, kind in types.items() if kind in ("VARCHAR", "BIGINT")}


def typed_steps(
    execution: Execution, solutions: Solutions, as_ids: Collection[Variable] = ()
) -> list[Step]:
    """Steps to a column for each variable. Where kinds do not settle a type, the rows do."""
    fit = solutions.plan.source.integers_fit
    types = {
        name: _settled(value, fit)
        for name, value in outputs.row_of(solutions, solutions.relation).items()
    }
    if open_types := [name for name, kind in types.items() if kind is None]:
        solutions = _kept(execution, solutions, open_types)
        columns = solutions.relation.columns
        surveys = [_SURVEY.format(kind=columns[v].kind, text=columns[v].text) for v in open_types]
        select = f"SELECT {', '.join(surveys)} FROM {solutions.relation.tables}"
        [found] = execution.evaluate(
            [Step("types", select, {solutions.relation.tables: WHOLE})],
            lambda sql: execution.run.con.execute(sql).fetchall(),
            len,
        )
        types |= {
            name: _fitting(columns[name], **each)
            for name, each in zip(open_types, found, strict=True)
        }

    def items(row: outputs.Row) -> dict[str, str]:
        return {
            name: value.sql if name in as_ids else _cast(value, str(types[name]))
            for name, value in row.items()
        }

    return outputs.ending(solutions, items, as_ids)


def _kept(execution: Execution, solutions: Solutions, variables: list[Variable]) -> Solutions:
    plan = solutions.plan
    relation = plan.seal(decoded(plan, solutions.relation, variables))
    execution.keep(plan.leading_to(relation.tables))
    return replace(solutions, relation=relation)


def _settled(value: Value, integers_fit: bool) -> str | None:
    if not value.kinds & VALUED:
        return "VARCHAR"
    if value.only_kind == "integer" and value.id and integers_fit:
        return "BIGINT"
    return {"boolean": "BOOLEAN", "double": "DOUBLE", "float": "DOUBLE"}.get(str(value.only_kind))


def _fitting(
    value: Value,
    kinds: list[str] | None,
    fit_64_bits: bool,
    whole_digits: int | None,
    places: int | None,
    zoned: list[bool] | None,
    are_times: bool,
) -> str:
    present, whole_digits, places = frozenset(kinds or value.kinds), whole_digits or 0, places or 0
    if present == {"integer"} and fit_64_bits:
        return "BIGINT"
    if present <= {"integer", "decimal"}:
        return (
            f"DECIMAL({_MOST_DIGITS}, {places})"
            if whole_digits + places <= _MOST_DIGITS
            else "VARCHAR"
        )
    if present <= NUMBERS:
        return "DOUBLE"
    if present == {"date"} and are_times and True not in (zoned or ()):
        return "DATE"
    if present == {"dateTime"} and are_times and places <= 6 and len(zoned or ()) <= 1:
        return "TIMESTAMPTZ" if zoned == [True] else "TIMESTAMP"
    return "BOOLEAN" if present == {"boolean"} else "VARCHAR"


def _cast(value: Value, kind: str) -> str:
    return _CASTS.get(kind, "{text}::{kind}").format(text=value.text, kind=kind)
