"""Joins the two sides, and keeps the pairs of rows that differ."""

from sqlssj.checks.clauses import all_of, same_keys, select
from sqlssj.checks.diff.layout import Layout
from sqlssj.checks.diff.repeats import number_repeats
from sqlssj.checks.setting import SIDES
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Step, by_key


def find_differences(run: Run, layout: Layout, repeats: bool) -> None:
    """Makes `differences`: the status, key, both sides' values and which of those differ."""
    for side in SIDES:
        items = layout.key_items(side) | {each.value: each.stored(side) for each in layout.carried}
        query = select(items, f"FROM {side}_rows")
        run.issue(Step(f"{side}_side", query, {f"{side}_rows": ANYHOW}, view=True))
    keys = layout.key_names
    if repeats:
        number_repeats(run, layout)
    tables = {side: f"{side}_{'numbered' if repeats else 'side'}" for side in SIDES}
    on = same_keys(keys) + ["source.place = target.place"] * repeats
    unequal = {
        each.differs: each.unequal(f"source.{each.value}", f"target.{each.value}")
        for each in layout.values
    }
    status = "CASE WHEN in_target IS NULL THEN 'missing' WHEN in_source IS NULL THEN 'extra' "
    items = {"status": status + "ELSE 'changed' END"}
    items |= {key: f"coalesce(source.{key}, target.{key})" for key in keys}
    items |= {each.of(side): f"{side}.{each.value}" for each in layout.carried for side in SIDES}
    items |= {name: f"status = 'changed' AND {test}" for name, test in unequal.items()}
    query = select(
        items,
        f"FROM (SELECT *, true AS in_source FROM {tables['source']}) AS source",
        f"FULL JOIN (SELECT *, true AS in_target FROM {tables['target']}) AS target",
        f"    ON {all_of(on)}",
        "WHERE " + "\n    OR ".join(["in_source IS NULL", "in_target IS NULL", *unequal.values()]),
    )
    needs = dict.fromkeys(tables.values(), by_key(*keys))
    run.issue(Step("differences", query, needs, "The rows that are missing, extra or changed."))
