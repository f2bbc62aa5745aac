"""Pairs the rows of keys that repeat, as multisets.

Rows that match cancel out. Those left are numbered within their key, so that key and number pair
them one to one, and no join multiplies them.
"""

from collections.abc import Sequence

from sqlssj.checks.clauses import all_of, same_keys, select
from sqlssj.checks.diff.layout import Field, Layout
from sqlssj.checks.setting import SIDES
from sqlssj.engine.run import Run
from sqlssj.engine.steps import Step, by_key

_SIGNS = {"source": 1, "target": -1}
_MOST_CLUSTERED_COLUMNS = 8  # each costs a sort


def number_repeats(run: Run, layout: Layout) -> None:
    """From `SIDE_side`, makes `SIDE_numbered`, which is unique by key and `place`."""
    keys = layout.key_names
    together = by_key(*keys)
    sides = {f"{side}_side": together for side in SIDES}
    repeated = "\nUNION\n".join(
        f"SELECT {', '.join(keys)} FROM {side}_key_counts WHERE repeated" for side in SIDES
    )
    pooled = "\nUNION ALL BY NAME\n".join(_pooled(layout, side) for side in SIDES)
    run.issue(
        Step("repeated_keys", repeated, {f"{side}_key_counts": together for side in SIDES}),
        Step("repeats", pooled, sides | {"repeated_keys": together}, "Both sides' repeats."),
    )
    rounds = [("unequal_repeats", _without_equals, "Equal rows cancel out.")]
    if any(field.tolerance for field in layout.values):
        # Cancelling 1.1 in {1.0, 1.1} and {1.1, 1.2} first would leave two rows far apart.
        rounds.insert(0, ("open_repeats", _without_clusters, "Clusters that pair up cancel out."))
        rounds.append(("distant_repeats", _without_neighbours, "Close rows cancel out."))
    left = "repeats"
    for name, query, about in rounds:
        run.issue(Step(name, query(layout, left), {left: together}, about))
        left = name
    for side in SIDES:
        needs = {f"{side}_side": together, "repeated_keys": together, left: together}
        run.issue(Step(f"{side}_numbered", _numbered(layout, side, left), needs, view=True))


def _form(field: Field) -> str:
    return f"form_{field.number}"


def _amount(field: Field) -> str:
    return f"amount_{field.number}"


def _pooled(layout: Layout, side: str) -> str:
    items = {key: key for key in layout.key_names} | {"sign": str(_SIGNS[side])}
    items |= {each.of(side): each.value for each in layout.carried if not each.is_verbatim}
    for each in layout.values:
        items[_form(each)] = each.form(side, each.value)
        if each.tolerance:
            items[_amount(each)] = each.amount(side, each.value)
    on = all_of(same_keys(layout.key_names, side, "repeated_keys"))
    return select(items, f"FROM {side}_side AS {side}", f"SEMI JOIN repeated_keys ON {on}")


def _without_equals(layout: Layout, table: str) -> str:
    columns = [*layout.key_names, *map(_form, layout.values)]
    surplus = select(
        [*columns, "sum(sign) AS surplus"], f"FROM {table}", "GROUP BY ALL HAVING surplus <> 0"
    )
    alike = ", ".join(f"copy.{column}" for column in columns)
    return (
        f"WITH surpluses AS (\n{surplus}\n)\nSELECT copy.*\nFROM {table} AS copy\n"
        f"JOIN surpluses ON {all_of(same_keys(columns, 'copy', 'surpluses'))}\n"
        f"WHERE sign * surplus > 0\n"
        f"QUALIFY row_number() OVER (PARTITION BY {alike}) <= abs(surplus)"
    )


def _without_clusters(layout: Layout, table: str) -> str:
    return _without_close(layout, table, "QUALIFY NOT bool_and(fits) OVER (PARTITION BY {})")


def _without_neighbours(layout: Layout, table: str) -> str:
    return _without_close(layout, table, "WHERE NOT fits")


def _without_close(layout: Layout, table: str, keep: str) -> str:
    """Rows can match only within a chain of close values; there they pair in sorted order."""
    tolerant = [each for each in layout.values if each.tolerance]
    exact = [*layout.key_names, *(_form(each) for each in layout.values if not each.tolerance)]
    earlier: dict[str, str] = {}
    clusters, mates = {}, {}
    for each in tolerant[:_MOST_CLUSTERED_COLUMNS]:
        window = f"OVER (PARTITION BY {', '.join(exact)} ORDER BY {_order([each])})"
        earlier |= {f"earlier_{c}": f"lag({c}) {window}" for c in (_form(each), _amount(each))}
        starts = f"(NOT {_alike(each, 'earlier')})::INTEGER"
        clusters[f"cluster_{each.number}"] = f"sum({starts}) {window}"
    for column in (name(each) for each in tolerant for name in (_form, _amount)):
        mates[f"mate_{column}"] = f"if(sign = 1, lag({column}) OVER pair, lead({column}) OVER pair)"
    mates["has_mate"] = "count(*) OVER pair = 2"
    cluster = ", ".join([*exact, *clusters])
    place = f"row_number() OVER (PARTITION BY {cluster}, sign ORDER BY {_order(tolerant)})"
    fits = all_of(["has_mate", *(_alike(each, "mate") for each in tolerant)])
    everything = {"*": "*"}
    return (
        f"WITH gaps AS (\n{select(everything | earlier, f'FROM {table}')}\n),\n"
        f"clustered AS (\n{select(everything | clusters, 'FROM gaps')}\n),\n"
        f"placed AS (SELECT *, {place} AS place FROM clustered),\n"
        f"paired AS (\n{select(everything | mates, 'FROM placed')}\n"
        f"WINDOW pair AS (PARTITION BY {cluster}, place ORDER BY sign\n"
        "    ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)\n),\n"
        f"judged AS (SELECT *, {fits} AS fits FROM paired)\n"
        f"SELECT * EXCLUDE ({', '.join([*earlier, *clusters, *mates])}, place, fits)\n"
        f"FROM judged\n{keep.format(cluster)}"
    )


def _order(fields: Sequence[Field]) -> str:
    return ", ".join(f"{_amount(each)}, {_form(each)}" for each in fields)


def _alike(field: Field, other: str) -> str:
    """Whether a row's value counts as the same as that in its columns that start with `other`."""
    assert field.tolerance is not None
    close = field.tolerance.close(_amount(field), f"{other}_{_amount(field)}")
    return f"({_form(field)} IS NOT DISTINCT FROM {other}_{_form(field)} OR {close})"


def _numbered(layout: Layout, side: str, left: str) -> str:
    keys = layout.key_names
    order = ", ".join([*map(_form, layout.values), "sign"])
    items = {key: key for key in keys} | {
        each.value: _form(each) if each.is_verbatim else each.of(side) for each in layout.carried
    }
    items["place"] = f"row_number() OVER (PARTITION BY {', '.join(keys)} ORDER BY {order})"
    return (
        f"SELECT *, 1 AS place\nFROM {side}_side AS {side}\n"
        f"ANTI JOIN repeated_keys ON {all_of(same_keys(keys, side, 'repeated_keys'))}\n"
        "UNION ALL BY NAME\n" + select(items, f"FROM {left}", f"WHERE sign = {_SIGNS[side]}")
    )
