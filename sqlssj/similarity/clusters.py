"""`sqlssj.dedupe`."""

import logging
from typing import Unpack

from sqlssj.engine.options import RunOptions
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, WHOLE, Drop, Step, by_key
from sqlssj.errors import UsageError
from sqlssj.quoting import identifier
from sqlssj.similarity.collection import collect, is_weighted, make_sets
from sqlssj.similarity.inputs import open_inputs
from sqlssj.similarity.matching import define_measure, find_matches
from sqlssj.similarity.measures import Threshold, find_measure
from sqlssj.similarity.sides import Columns, Side, Wanted, listed
from sqlssj.similarity.sql_files import include
from sqlssj.tables.inputs import Source

log = logging.getLogger("sqlssj")

_PREFERENCES = {
    "max": "{} DESC",
    "min": "{} ASC",
    "longest": "length({}::VARCHAR) DESC",
    "shortest": "length({}::VARCHAR) ASC",
}
_VERDICT = ("id", "cluster_id", "representative_id", "duplicate_of")


def dedupe(
    table: Source,
    *,
    on: Columns = None,
    threshold: Threshold,
    measure: str = "jaccard",
    tokens: str | None = None,
    id: str | None = None,
    block: Columns = None,
    keep: Columns = None,
    show_text: bool = False,
    keep_case: bool = False,
    fold_accents: bool = False,
    weights: str | None = None,
    keep_by: Columns = None,
    remove: bool = False,
    **options: Unpack[RunOptions],
) -> Result:
    """Gives `id, cluster_id, representative_id, duplicate_of` for every record, in input order.

    Clusters are transitive, but a record is a duplicate only of a kept record that it matches
    directly. `keep_by` says which records to keep first: `COL` or `COL:max`, `COL:min`,
    `COL:longest`, `COL:shortest`; then the earliest. With `remove`, gives the input's rows less
    the duplicates instead.
    """
    chosen = find_measure(measure)
    if chosen.directed:
        raise UsageError(f"Duplicates match both ways, and {chosen.name} does not. Use jaccard.")
    weighted, least = is_weighted(weights, chosen), chosen.threshold(threshold)
    rules = [_rule(each) for each in listed(keep_by)]
    wanted = Wanted(on, id, block, keep, [column for column, _ in rules], whole_rows=remove)
    with Run(**options) as run:
        inputs = open_inputs(
            run, [(table, wanted)], tokens=tokens, keep_case=keep_case, fold_accents=fold_accents
        )
        [side] = inputs.sides
        make_sets(run, collect(run, inputs, chosen, weighted=weighted).gathering)
        run.issue(Drop("distinct_sets"))
        define_measure(run, chosen, least, two_sided=False)
        find_matches(run)
        run.issue(_preferences(side, [order for _, order in rules]))
        include(run, "links")
        while run.fetch_row("SELECT count(*) FROM open_links")[0]:
            include(run, "merge_components")
        include(run, "survivors")
        [duplicates] = run.fetch_row("SELECT count(duplicate_of) FROM verdicts")
        log.info("Duplicates: %s of %s records.", f"{duplicates:,}", f"{side.records:,}")
        return Result(run, *(_kept_rows(side) if remove else _verdicts(side, show_text)))


def _rule(text: str) -> tuple[str, str]:
    column, _, word = text.rpartition(":")
    if column and word.lower() in _PREFERENCES:
        return column, _PREFERENCES[word.lower()]
    return text, _PREFERENCES["max"]


def _preferences(side: Side, orders: list[str]) -> Step:
    keys = "".join(f"{order.format(f'rank{n}')} NULLS LAST, " for n, order in enumerate(orders, 1))
    preference = f"row_number() OVER (ORDER BY {keys}record)" if orders else "record"
    id = "id" if side.id else "record AS id"
    select = f"SELECT record, {preference} AS preference, {id}\nFROM {side.rows}"
    about = "The order in which records are kept."
    return Step("preferences", select, {side.rows: WHOLE if orders else ANYHOW}, about)


def _kept_rows(side: Side) -> list[Step]:
    items = ", ".join(f"{own} AS {identifier(name)}" for name, own in side.kept.items())
    kept = (
        f"SELECT r.* FROM {side.rows} AS r JOIN verdicts USING (record) WHERE duplicate_of IS NULL"
    )
    return [
        Step("kept_rows", kept, {side.rows: by_key("record"), "verdicts": by_key("record")}),
        Step(
            "result",
            f"SELECT {items} FROM kept_rows ORDER BY kept_rows.record",
            {"kept_rows": WHOLE},
        ),
    ]


def _verdicts(side: Side, show_text: bool) -> list[Step]:
    shown = (side.on if show_text else {}) | side.kept
    carried = "".join(
        f",\n    r.{own} AS {identifier(name + '_column' * (name.lower() in _VERDICT))}"
        for name, own in shown.items()
    )
    select = f"""\
SELECT
    r.{"id" if side.id else "record"} AS id,
    min(v.record) OVER (PARTITION BY v.representative) AS cluster_id,
    best.id AS representative_id,
    kept.id AS duplicate_of{carried}
FROM verdicts AS v
JOIN {side.rows} AS r USING (record)
JOIN preferences AS best ON best.preference = v.representative
LEFT JOIN preferences AS kept ON kept.preference = v.duplicate_of
ORDER BY v.record"""
    needs = dict.fromkeys(["verdicts", side.rows, "preferences"], WHOLE)
    return [Step("result", select, needs, "A cluster's id is the number of its first row.")]
