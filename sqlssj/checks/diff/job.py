"""`sqlssj.diff`."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from sqlssj.checks.columns import Alignment, Names, align, listed, shared_columns, tidying
from sqlssj.checks.diff.keys import count_keys, find_key
from sqlssj.checks.diff.layout import Layout
from sqlssj.checks.diff.outcome import Diff
from sqlssj.checks.diff.pairs import find_differences
from sqlssj.checks.diff.tolerances import Tolerances, general_tolerances, named_tolerances
from sqlssj.checks.outcome import check_examples
from sqlssj.checks.setting import SIDES, open_sides
from sqlssj.engine.options import RunOptions
from sqlssj.engine.run import Run
from sqlssj.errors import UsageError
from sqlssj.tables.inputs import Source
from sqlssj.tables.table import Table


def diff(
    source: Source,
    target: Source,
    *,
    key: Names = None,
    tolerance: Tolerances = None,
    ignore: Names = None,
    rename: Mapping[str, str] | None = None,
    ignore_case: bool = False,
    ignore_spaces: bool = False,
    whole_rows: bool = False,
    timezone: str = "UTC",
    examples: int = 5,
    defer: bool = False,
    **options: Unpack[RunOptions],
) -> Diff:
    """Finds the rows that are missing from `target`, extra in it, or changed.

    With no `key`, one is looked for; failing that, or with `whole_rows`, whole rows are compared.
    `tolerance` maps columns to margins such as `0.01`, `"1%"` or `"5s"`; a bare margin holds for
    every column that it suits. `rename` maps source columns to the target's names for them.
    With `defer`, the job is only planned, and runs when a figure is first read.
    """
    check_examples(examples)
    with Run(**options) as run:
        tables = run.read(source, "source"), run.read(target, "target")
        alignment = align(*tables, ignore, rename)
        names = _key_columns(listed(key, *tables), alignment, *tables)
        if names and whole_rows:
            raise UsageError("--key and --whole-rows cannot be combined.")
        open_sides(run, *tables, timezone=timezone)
        tidy = tidying(ignore_case, ignore_spaces)
        columns = shared_columns(run.con, *tables, alignment.shared, tidy)
        tolerances = named_tolerances(tolerance, columns)
        for name in tolerances.keys() & names:
            raise UsageError(f"{name!r} is in the key, so it cannot have a tolerance.")

        pairing, counts = "given" if names else "whole rows", None
        exact = [each for each in columns if each.name not in tolerances]
        if not names and not whole_rows and (found := find_key(run, columns, exact)):
            pairing, (names, counts) = "found", found
        values = [each for each in columns if each.name not in names]
        tolerances = general_tolerances(tolerance, values) | tolerances
        names = names or [each.name for each in columns if each.name not in tolerances]
        layout = Layout.of(columns, names, tolerances)

        run.database.allow_any_order()
        counts = counts or [count_keys(run, layout, side) for side in SIDES]
        run.stats.plan["key"] = pairing if pairing == "whole rows" else ", ".join(names)
        for side, each in zip(SIDES, counts, strict=True):
            run.stats.plan[f"{side} keys"] = (
                f"{each.rows:,} rows; {each.repeated_keys:,} keys repeat; largest {each.largest:,}"
            )
        find_differences(run, layout, counts)
        if not defer:
            run.flush()
        labels = tables[0].label, tables[1].label
        return Diff(run, labels, alignment, layout, counts, pairing=pairing, examples=examples)


def _key_columns(
    names: Sequence[str], alignment: Alignment, source: Table, target: Table
) -> list[str]:
    """The source's names for the key, which the user may give by either table's."""
    by_target = {other: own for own, other in alignment.shared.items()}
    key = []
    for name in names:
        own = source.find(name) or by_target.get(target.find(name) or "") or source.column(name)
        if own in alignment.only_in_source:
            target.column(own)
        if own not in alignment.shared:
            raise UsageError(f"{own!r} is in the key, so both tables must have it, unignored.")
        key.append(own)
    return list(dict.fromkeys(key))
