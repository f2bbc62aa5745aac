"""UNION."""

from collections.abc import Sequence

from sqlssj.sparql.algebra import Variable
from sqlssj.sparql.lookups import decoded
from sqlssj.sparql.plan import Plan, Relation, select_from
from sqlssj.sparql.values import ERROR, Value, common_part

_MOST_BRANCHES = 16


def union(plan: Plan, branches: Sequence[Relation]) -> Relation:
    """A variable stays an id if it is one in every branch that binds it."""
    if len(branches) == 1:
        return branches[0]
    if len(branches) > _MOST_BRANCHES:
        starts = range(0, len(branches), _MOST_BRANCHES)
        return union(plan, [union(plan, branches[at : at + _MOST_BRANCHES]) for at in starts])
    variables = list(
        dict.fromkeys(v for each in branches for v, x in each.columns.items() if x.kinds)
    )
    computed = [
        variable
        for variable in variables
        if any(value.kinds and not value.id for value in _values(plan, branches, variable))
    ]
    branches = [plan.single(decoded(plan, each, computed)) for each in branches]
    columns: dict[Variable, Value] = {}
    items: list[dict[str, str]] = [{} for _ in branches]
    for variable in variables:
        if variable in computed:
            values = [each.columns.get(variable, ERROR) for each in branches]
            part, sqls = common_part(values)
        else:
            values = _values(plan, branches, variable)
            part, sqls = "id", [value.id or "NULL" for value in values]
        columns[variable] = Value(
            frozenset().union(*(value.kinds for value in values)),
            {part: ""},
            certain=all(value.certain for value in values),
            distinct=sum(each.spread(variable) for each in branches if variable in each.columns),
        )
        for branch, sql in zip(items, sqls, strict=True):
            branch[plan.column(variable)] = sql
    select = "\nUNION ALL\n".join(map(select_from, branches, items))
    needs = {table: need for each in branches for table, need in each.needs.items()}
    name = plan.add(
        "union", select, needs, "\n".join(line for each in branches for line in each.about)
    )
    return plan.over(name, columns, sum(each.rows for each in branches))


def _values(plan: Plan, branches: Sequence[Relation], variable: Variable) -> list[Value]:
    return [plan.materialised(each.columns.get(variable, ERROR)) for each in branches]
