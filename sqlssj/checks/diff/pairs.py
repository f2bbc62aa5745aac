"""Joins the two sides, and keeps the pairs of rows that differ."""

from collections.abc import Sequence

from sqlssj.checks.clauses import all_of, same_keys, select
from sqlssj.checks.diff.keys import KeyCounts
from sqlssj.checks.diff.layout import Layout
from sqlssj.checks.diff.repeats import number_repeats
from sqlssj.checks.kinds import Kind
from sqlssj.checks.setting import SIDES
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Step, by_key
from sqlssj.quoting import literal

LEAST_ROWS_TO_HALVE = 2_000_000
_SAMPLE_PERCENT = 2


def find_differences(run: Run, layout: Layout, counts: Sequence[KeyCounts]) -> None:
    """Makes `differences`: the status, key, both sides' values and which of those differ."""
    for side in SIDES:
        items = layout.key_items(side) | {each.value: each.stored(side) for each in layout.carried}
        query = select(items, f"FROM {side}_rows")
        run.issue(Step(f"{side}_side", query, {f"{side}_rows": ANYHOW}, view=True))
    keys = layout.key_names
    if repeats := any(each.repeated_keys for each in counts):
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
    needs = dict.fromkeys(tables.values(), by_key(*keys))
    about = "The rows that are missing, extra or changed."

    def join(only: str) -> str:
        return select(
            items,
            f"FROM (SELECT *, true AS in_source FROM {tables['source']}{only}) AS source",
            f"FULL JOIN (SELECT *, true AS in_target FROM {tables['target']}{only}) AS target",
            f"    ON {all_of(on)}",
            "WHERE "
            + "\n    OR ".join(["in_source IS NULL", "in_target IS NULL", *unequal.values()]),
        )

    if repeats or (middle := _middle_key(run, layout, counts)) is None:
        run.issue(Step("differences", join(""), needs, about))
        return
    halves = {
        "lower_differences": f" WHERE {keys[0]} < {middle}",
        "upper_differences": f" WHERE {keys[0]} >= {middle} OR {keys[0]} IS NULL",
    }
    run.issue(*(Step(name, join(only), needs, about) for name, only in halves.items()))
    both = " UNION ALL ".join(f"FROM {name}" for name in halves)
    run.issue(Step("differences", both, dict.fromkeys(halves, ANYHOW), view=True))


def _middle_key(run: Run, layout: Layout, counts: Sequence[KeyCounts]) -> str | None:
    """A constant that cuts large tables about in two, where a second scan costs little.

    A join holds one side in memory, so joining a half at a time needs half as much.
    """
    if (
        run.distributed
        or min(each.rows for each in counts) < LEAST_ROWS_TO_HALVE
        or not layout.keys
    ):
        return None
    first = layout.keys[0]
    sides = first.column.source, first.column.target
    if not first.is_verbatim or any(
        each.table.untyped or not each.table.portable for each in sides
    ):
        return None
    if sides[0].kind not in (Kind.EXACT, Kind.TEXT, Kind.INSTANT):
        return None
    sample = f"FROM source_side USING SAMPLE {_SAMPLE_PERCENT} PERCENT (system, 1)"
    (middle,) = run.fetch_row(f"SELECT quantile_disc({first.key}, 0.5)::VARCHAR {sample}")
    return None if middle is None else f"{literal(middle)}::{sides[0].stored_type}"
