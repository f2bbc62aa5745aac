"""Joins two relations on compatible solutions.

DuckDB is told to keep the order that is written here: it hashes the table on the right.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from sqlssj.engine.steps import ANYHOW, WHOLE, Need, by_key
from sqlssj.sparql.algebra import Call, Expression, Variable, variables_of
from sqlssj.sparql.expressions import Expressions
from sqlssj.sparql.lookups import as_terms, decoded, encoded
from sqlssj.sparql.plan import Plan, Relation, column_of
from sqlssj.sparql.unions import union
from sqlssj.sparql.values import Value

Kind = Literal["inner", "left", "semi", "anti"]
Pair = tuple[Expression, Expression]  # equal, with one side from each relation
FILTER_SHARE = 0.4  # the guess at how many rows pass a condition
_KEYWORDS = {"inner": "JOIN", "left": "LEFT JOIN", "semi": "SEMI JOIN", "anti": "ANTI JOIN"}
_MOST_IN_STAR = 12


def shared_variables(left: Relation, right: Relation) -> list[Variable]:
    return [
        v
        for v, value in left.columns.items()
        if v in right.columns and value.kinds and right.columns[v].kinds
    ]


def lacks_key(left: Relation, right: Relation) -> bool:
    """Whether they share variables, but each may be unbound, so that none can be hashed."""
    shared = shared_variables(left, right)
    return bool(shared) and not any(left.binds(each) and right.binds(each) for each in shared)


def equalities(left: Relation, right: Relation, conditions: Sequence[Expression]) -> list[Pair]:
    pairs = []
    for condition in conditions:
        if isinstance(condition, Call) and condition.name in ("=", "sameterm"):
            for a, b in (condition.arguments, condition.arguments[::-1]):
                if _only_in(left, right, a) and _only_in(right, left, b):
                    pairs.append((a, b))
    return pairs


def estimate(left: Relation, right: Relation, pairs: Sequence[Pair] = ()) -> float:
    """The rows of an inner join, if values are spread evenly and one set is within the other."""

    def spread(relation: Relation, side: Expression) -> float:
        return max(relation.spread(each) for each in variables_of(side))

    spreads = [max(left.spread(v), right.spread(v)) for v in left.columns if v in right.columns]
    spreads += (max(spread(left, a), spread(right, b)) for a, b in pairs)
    rows = left.rows * right.rows
    # Keys are seldom independent, so each further one counts for less.
    for place, each in enumerate(sorted(spreads, reverse=True)):
        rows /= each ** (0.5**place)
    return min(max(rows, 1), 1e30)


def join(
    plan: Plan,
    left: Relation,
    right: Relation,
    kind: Kind = "inner",
    conditions: Sequence[Expression] = (),
) -> Relation:
    if kind == "inner" and lacks_key(left, right):
        return _join_by_cases(plan, left, right, conditions)
    return _join(plan, left, right, kind, conditions)


def _join_by_cases(
    plan: Plan, left: Relation, right: Relation, conditions: Sequence[Expression]
) -> Relation:
    """Hashes the rows that bind a shared variable; only those that do not meet every row."""
    variable = shared_variables(left, right)[0]
    left, right = plan.shared(left), plan.shared(right)

    def binding(side: Relation) -> Relation:
        if (value := side.columns[variable]).certain:
            return side
        side = side.having({**side.columns, variable: replace(value, certain=True)})
        return side.restricted(f"{value.sql} IS NOT NULL")

    def lacking(side: Relation) -> Relation:
        without = side.keeping(side.columns.keys() - {variable})
        return without.restricted(f"{side.columns[variable].sql} IS NULL", share=0.1)

    cases = [(binding(left), binding(right))]
    if not left.binds(variable):
        cases.append((lacking(left), right))
    if not right.binds(variable):
        cases.append((binding(left), lacking(right)))
    return union(plan, [_join(plan, a, b, "inner", conditions) for a, b in cases])


def _join(
    plan: Plan, left: Relation, right: Relation, kind: Kind, conditions: Sequence[Expression]
) -> Relation:
    shared = shared_variables(left, right)
    if kind == "inner" and not shared and not conditions:
        for one, other in ((left, right), (right, left)):
            if not one.tables and not one.where:
                return other.having(_merged(other, one, kind))
    left, right = _comparable(plan, left, right, kind, shared)
    if kind == "left":
        constants = {v: plan.materialised(x) for v, x in right.columns.items() if x.constant}
        right = plan.extended(right, constants, "constants")
    pairs = equalities(left, right, conditions)
    if conditions:
        left, right = _readable(plan, left, right, conditions, pairs)
    rows = estimate(left, right, pairs) * FILTER_SHARE ** (len(conditions) - len(pairs))
    rows = {"inner": rows, "left": max(rows, left.rows), "semi": min(rows, left.rows)}.get(
        kind, left.rows / 2
    )

    key = _key(plan, left, right, shared, pairs)
    swapped = kind in ("inner", "left") and left.rows < right.rows
    probe, build = (right, left) if swapped else (left, right)
    build = plan.single(build)
    star = key[0] if key and key[0] == key[1] else None
    if not (
        star
        and probe.key == star
        and len(probe.needs) < _MOST_IN_STAR
        and not (swapped and kind == "left")
    ):
        probe = plan.single(probe)
    probe_key, build_key = (key[::-1] if swapped else key) if key else (None, None)
    probe_needs = (
        probe.needs
        if probe.joined
        else _needs(probe, probe_key, preserved=not (swapped and kind == "left"))
    )
    build_needs = _needs(build, build_key, preserved=swapped and kind == "left")
    if any(
        table in probe_needs and (probe_needs[table] != need or table in plan.steps)
        for table, need in build_needs.items()
    ):
        build = plan.seal(build)
        build_needs = _needs(build, build_key, preserved=swapped and kind == "left")
    left, right = (build, probe) if swapped else (probe, build)

    on = [_compatible(left.columns[each], right.columns[each]) for each in shared]
    on += _conditions(Expressions(plan, _merged(left, right, "inner")), conditions, pairs)
    where = left.where + right.where if kind == "inner" else left.where
    on += () if kind == "inner" else right.where
    keyword = "RIGHT JOIN" if swapped and kind == "left" else _KEYWORDS[kind]
    joined = Relation(
        {},
        f"{probe.tables}\n{keyword} {build.tables} ON {' AND '.join(on) or 'true'}",
        {**probe_needs, **build_needs},
        max(rows, 1),
        where,
        {"left": "optional", "anti": "unmatched", "semi": "matched"}.get(kind, "joined")
        + (f"_on_{key[0]}" if key else ""),
        probe.about + build.about,
        joined=True,
        key=star,
    )
    columns = left.columns if kind in ("semi", "anti") else _merged(left, right, kind)
    return plan.extended(joined, {v: x.bare() for v, x in columns.items()}, joined.name)


def _only_in(one: Relation, other: Relation, expression: Expression) -> bool:
    used = variables_of(expression)
    return bool(used) and all(each in one.columns and each not in other.columns for each in used)


def _comparable(
    plan: Plan, left: Relation, right: Relation, kind: Kind, shared: list[Variable]
) -> tuple[Relation, Relation]:
    """Both relations with each shared variable as an id, or else as a struct."""

    def materialised(side: Relation) -> Relation:
        constants = {
            v: plan.materialised(side.columns[v]) for v in shared if side.columns[v].constant
        }
        return plan.extended(side, constants, "constants") if constants else side

    left, right = materialised(left), materialised(right)
    for variable in shared:
        a, b = left.columns[variable], right.columns[variable]
        if a.id and b.id:
            continue
        if a.certain and b.certain and (a.id or (b.id and kind in ("inner", "semi"))):
            left, right = encoded(plan, left, variable), encoded(plan, right, variable)
        else:
            left, right = as_terms(plan, left, [variable]), as_terms(plan, right, [variable])
    return left, right


def _readable(
    plan: Plan,
    left: Relation,
    right: Relation,
    conditions: Sequence[Expression],
    pairs: Sequence[Pair],
) -> tuple[Relation, Relation]:
    """Both relations with the text of the variables that the conditions read."""
    _conditions(trial := Expressions(plan, _merged(left, right, "inner")), conditions, pairs)
    shared = shared_variables(left, right)
    for variable in trial.wanted:
        if variable in shared and not left.binds(variable) and not right.binds(variable):
            left, right = as_terms(plan, left, [variable]), as_terms(plan, right, [variable])
        elif (
            left.binds(variable)
            or variable not in right.columns
            or not right.columns[variable].kinds
        ):
            left = decoded(plan, left, [variable])
        else:
            right = decoded(plan, right, [variable])
    return left, right


def _conditions(
    expressions: Expressions, conditions: Sequence[Expression], pairs: Sequence[Pair]
) -> list[str]:
    sqls = [expressions.condition(each) for each in conditions]
    for a, b in pairs:
        plain = {expressions.value(a).only_kind, expressions.value(b).only_kind}
        if not expressions.id_pair("=", a, b, lenient=True) and plain not in (
            {"string"},
            {"integer"},
        ):
            sqls.append(f"{expressions.equality_key(a)} = {expressions.equality_key(b)}")
    return sqls


def _key(
    plan: Plan, left: Relation, right: Relation, shared: list[Variable], pairs: Sequence[Pair]
) -> tuple[Variable, Variable] | None:
    """The variable of each side by which the join can be split most finely."""
    keys = [(each, each) for each in shared if left.binds(each) and right.binds(each)]
    if pairs:
        expressions = Expressions(plan, _merged(left, right, "inner"))
        keys += (
            (a, b)
            for a, b in pairs
            if isinstance(a, str) and isinstance(b, str)
            and left.columns[a].id and right.columns[b].id
            and expressions.id_pair("=", a, b, lenient=True)
        )  # fmt: skip
    return max(keys, key=lambda key: left.spread(key[0]), default=None)


def _needs(side: Relation, key: Variable | None, preserved: bool) -> dict[str, Need]:
    """Without a key, the side whose rows are each kept once is split, and the other is whole."""
    need = by_key(column_of(side.columns[key])) if key else ANYHOW if preserved else WHOLE
    return dict.fromkeys(side.needs, need)


def _compatible(a: Value, b: Value) -> str:
    unbound = [f" OR {each.sql} IS NULL" for each in (a, b) if not each.certain]
    return f"({a.sql} = {b.sql}{''.join(unbound)})" if unbound else f"{a.sql} = {b.sql}"


def _merged(left: Relation, right: Relation, kind: Kind) -> dict[Variable, Value]:
    columns = dict(left.columns)
    for variable, b in right.columns.items():
        if kind == "left" and b.certain:
            b = replace(b, certain=False)
        a = columns.get(variable)
        if a is None or not a.kinds:
            columns[variable] = b
        elif a.certain and b.certain:
            if not (a.kinds <= b.kinds and a.distinct <= right.spread(variable)):
                distinct = min(left.spread(variable), right.spread(variable))
                columns[variable] = replace(
                    a, kinds=a.kinds & b.kinds or a.kinds, distinct=distinct
                )
        elif b.certain:
            columns[variable] = b
        elif b.kinds and not a.certain:
            part = next(iter(a.parts))
            columns[variable] = Value(
                a.kinds | b.kinds, {part: f"coalesce({a.sql}, {b.sql})"}, compound=True
            )
    return columns
