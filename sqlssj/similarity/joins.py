"""`sqlssj.join`."""

from fractions import Fraction
from typing import Unpack

from sqlssj.engine.options import RunOptions
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import Drop
from sqlssj.errors import UsageError
from sqlssj.similarity.algorithms import find_algorithm
from sqlssj.similarity.collection import collect, is_weighted, make_sets
from sqlssj.similarity.inputs import open_inputs
from sqlssj.similarity.matching import define_measure, find_matches
from sqlssj.similarity.measures import Measure, Threshold, find_measure
from sqlssj.similarity.output import BEST_FIRST, BY_LEFT, COUNTING, labelled_pairs
from sqlssj.similarity.sides import Columns, Wanted
from sqlssj.similarity.sql_files import include
from sqlssj.similarity.sweep import lowest_by_default, sweep_step
from sqlssj.similarity.top_k import check_k, find_best_pairs
from sqlssj.tables.inputs import Source

_SORTED_RECORDS = 10_000


def join(
    left: Source,
    right: Source | None = None,
    *,
    on: Columns = None,
    threshold: Threshold | None = None,
    measure: str = "jaccard",
    tokens: str | None = None,
    right_on: Columns = None,
    id: str | None = None,
    right_id: str | None = None,
    block: Columns = None,
    right_block: Columns = None,
    keep: Columns = None,
    show_text: bool = False,
    keep_case: bool = False,
    fold_accents: bool = False,
    weights: str | None = None,
    top_k: int | None = None,
    sweep: bool = False,
    algorithm: str = "auto",
    sort: bool | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Every pair of records whose similarity is at least `threshold`, exactly.

    With `right`, pairs of a left and a right record; without, pairs within `left`. Either may be
    a folder that `prepare` wrote. The result has `left_id, right_id, similarity`, then the `keep`
    columns and, with `show_text`, the compared ones. With `sort` the best pairs come first, as
    they do by default for small inputs.

    `top_k` gives each left record's best matches instead, with ties to the earlier right row.
    `sweep` gives `threshold, pairs` for each threshold from `threshold` up.
    """
    chosen = find_measure(measure)
    weighted = is_weighted(weights, chosen)
    way = find_algorithm(algorithm, chosen, weighted, top_k is not None)
    least = _least_similarity(chosen, threshold, top_k, sweep)
    given = [(left, Wanted(on, id, block, keep))]
    if right is not None:
        given.append((right, Wanted(right_on, right_id, right_block, keep)))
    elif right_on or right_id or right_block:
        raise UsageError("--right-on, --right-id and --right-block need a second table.")

    with Run(**options) as run:
        inputs = open_inputs(
            run, given, tokens=tokens, keep_case=keep_case, fold_accents=fold_accents
        )
        sides, records = inputs.sides, [side.records for side in inputs.sides]
        collection = collect(run, inputs, chosen, weighted=weighted, each_left=bool(top_k))
        if top_k:
            find_best_pairs(run, collection, chosen, least, top_k, records)
            order = None if sort is False else BY_LEFT
            return Result(run, *labelled_pairs(sides[0], sides[-1], show_text, order))
        define_measure(run, chosen, least, collection.two_sided)
        make_sets(run, collection.gathering)
        run.issue(Drop("distinct_sets"))
        find_matches(run, way)
        if sweep:
            return Result(run, sweep_step(run, chosen, least))
        include(run, "pairs")
        if sort is None:
            sort = max(records) <= _SORTED_RECORDS or collection.searching
        steps = labelled_pairs(sides[0], sides[-1], show_text, BEST_FIRST if sort else None)
        return Result(run, *steps, counting=COUNTING)


def _least_similarity(
    measure: Measure, threshold: Threshold | None, top_k: int | None, sweep: bool
) -> Fraction:
    if top_k is not None:
        check_k(top_k)
        if sweep:
            raise UsageError("Use --top-k or --sweep, not both.")
    if threshold is not None:
        return measure.threshold(threshold)
    if top_k is None and not sweep:
        raise UsageError(
            "Give --threshold, such as 0.8, or --top-k K. --sweep helps to choose one."
        )
    return lowest_by_default(measure) if sweep else Fraction(measure.counts)
