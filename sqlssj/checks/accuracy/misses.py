"""The steps around the search: the columns that go into it, and what is asked of its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import duckdb

from sqlssj.checks.accuracy.planner import Planner
from sqlssj.checks.accuracy.terms import Carried, Term
from sqlssj.checks.clauses import all_of, select
from sqlssj.checks.columns import unused_name
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, WHOLE, Need, Step, by_key
from sqlssj.errors import InputError
from sqlssj.quoting import identifier
from sqlssj.tables.table import Table

FIGURES = ("total", "matched", "miss", "matched_fraction")


@dataclass(frozen=True)
class Misses:
    """`table` holds the source's rows that have no match: their `columns`, and their `copies`."""

    table: str
    source: Table
    columns: Sequence[Carried]

    def counts(self, groups: Mapping[str, Term]) -> tuple[Step, ...]:
        """The FIGURES: one row, or one for each group with the worst first."""
        keys = {f"group_{number}": term.sql for number, term in enumerate(groups.values(), 1)}
        steps = []
        for name, table in (("total", "source_values"), ("miss", self.table)):
            items = keys | {"total": "0", "miss": "0", name: "coalesce(sum(copies), 0)::BIGINT"}
            query = select(items, f"FROM {table}", "GROUP BY ALL" * bool(keys))
            steps.append(Step(f"{name}_counts", query, {table: ANYHOW}))
        sums = {"total": "sum(total)::BIGINT", "miss": "sum(miss)::BIGINT"}
        added = select(
            {key: key for key in keys} | sums,
            "FROM (FROM total_counts UNION ALL FROM miss_counts)",
            "GROUP BY ALL" * bool(keys),
        )
        need: Need = by_key(*keys) if keys else WHOLE
        steps.append(Step("added_counts", added, {step.name: need for step in steps}))
        items = {
            identifier(unused_name(name, FIGURES)): key
            for name, key in zip(groups, keys, strict=True)
        }
        items |= {"total": "total", "matched": "total - miss", "miss": "miss"}
        items["matched_fraction"] = "if(total = 0, 1, (total - miss) / total)"
        order = ", ".join(["matched_fraction", "miss DESC", *(f"added_counts.{k}" for k in keys)])
        query = select(items, "FROM added_counts", f"ORDER BY {order}")
        return (*steps, Step("counts", query, {"added_counts": WHOLE}))

    def rows(self, status: str | None = None) -> tuple[Step, ...]:
        """The missed rows whole or, under a `status` column, all rows marked good or bad.

        The rule gives one answer for rows that agree on the columns that it reads.
        """
        names = {each.alias: identifier(each.name) for each in self.columns}
        distinct = select([*names, "true AS missed"], f"FROM {self.table}", "GROUP BY ALL")
        if not names:
            distinct = f"SELECT DISTINCT true AS missed FROM {self.table}"
        place = identifier(unused_name("place", self.source.columns))
        same = all_of(f"source.{name} IS NOT DISTINCT FROM miss.{a}" for a, name in names.items())
        items = [f"source.* EXCLUDE ({place})"]
        if status:
            items.append(f"if(miss.missed, 'bad', 'good') AS {identifier(status)}")
        query = select(
            items,
            f"FROM (SELECT *, row_number() OVER () AS {place} FROM source_rows) AS source",
            f"{'LEFT' if status else 'SEMI'} JOIN (SELECT DISTINCT * FROM missed_values) AS miss",
            f"    ON {same}",
            f"ORDER BY source.{place}",
        )
        needs: dict[str, Need] = {"source_rows": ANYHOW, "missed_values": WHOLE}
        if names:
            own = [each.name for each in self.columns]
            needs = {"source_rows": by_key(*own), "missed_values": by_key(*names)}
        return Step("missed_values", distinct, {self.table: ANYHOW}), Step("records", query, needs)


def find_misses(
    run: Run,
    tables: Mapping[str, Table],
    rule: Term,
    groups: Sequence[Term],
    *,
    explain: bool,
    defer: bool,
) -> Misses:
    """Issues the steps that search `target_rows` for each of `source_rows`."""
    used = sorted(rule.columns.union(*(each.columns for each in groups)), key=lambda c: c.alias)
    for side, table in tables.items():
        items = {each.alias: identifier(each.name) for each in used if each.side == side}
        folded = run.distributed and side == "source"  # equal rows travel as one
        query = select(
            items | {"copies": "count(*)" if folded else "1"},
            f"FROM {side}_rows",
            *["GROUP BY ALL", "HAVING count(*) > 0"] * folded,
        )
        # Several steps read these columns, so text files are parsed once and kept.
        view = not folded and not table.untyped
        about = f"What the check reads of the {side}."
        run.issue(Step(f"{side}_values", query, {f"{side}_rows": ANYHOW}, about, view))
    carried = [each for each in used if each.side == "source"]
    planner = Planner(run, [*(each.alias for each in carried), "copies"], explain)
    try:
        unmatched = planner.unmatched(rule)
        if not defer:
            run.flush()
    except InputError as error:
        if not isinstance(error.__cause__, duckdb.DataError) or "\n\nLINE " not in str(error):
            raise
        reason = str(error).partition("\n\nLINE ")[0]  # what follows quotes our SQL, not the rule
        raise InputError(
            f"The rule fails on a value: {reason}. TRY_CAST gives NULL instead."
        ) from error
    return Misses(unmatched, tables["source"], carried)
