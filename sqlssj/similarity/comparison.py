"""`sqlssj.compare_algorithms`."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from fractions import Fraction
from typing import Unpack

from sqlssj.engine.options import RunOptions
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import Step
from sqlssj.errors import UsageError
from sqlssj.quoting import literal
from sqlssj.similarity.algorithms import ALGORITHMS, Algorithm, find_algorithm
from sqlssj.similarity.collection import collect, make_sets
from sqlssj.similarity.inputs import open_inputs
from sqlssj.similarity.measures import Threshold, find_measure
from sqlssj.similarity.sides import Columns, Wanted, listed
from sqlssj.similarity.trials import Bench, Trial
from sqlssj.tables.atomic import check_destination
from sqlssj.tables.inputs import Source

log = logging.getLogger("sqlssj")

_COLUMNS = """\
algorithm, threshold, workers, status, round(seconds::DOUBLE, 4) AS seconds,
pairs::BIGINT AS pairs, candidates::BIGINT AS candidates,
round(replication::DOUBLE, 2) AS replication, shuffled_bytes::BIGINT AS shuffled_bytes,
round(straggler::DOUBLE, 2) AS straggler,
round(straggler_balanced::DOUBLE, 2) AS straggler_balanced"""


def compare_algorithms(
    left: Source,
    right: Source | None = None,
    *,
    on: Columns = None,
    threshold: Threshold | Sequence[Threshold] | None = None,
    measure: str = "jaccard",
    tokens: str | None = None,
    right_on: Columns = None,
    block: Columns = None,
    right_block: Columns = None,
    keep_case: bool = False,
    fold_accents: bool = False,
    algorithm: Columns = None,
    report: str | os.PathLike[str] | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Runs each algorithm at each threshold on the same prepared sets, and gives a row for each.

    `time_limit` is per run (10 s by default); an algorithm that passes it is not tried at lower
    thresholds. `workers` is the cluster size to model (16 by default), or a list with a row for
    each; an empty list skips the model. `report` names an HTML page to write too.
    """
    chosen = find_measure(measure)
    given = [threshold] if isinstance(threshold, Threshold) else threshold
    defaults = [8, 4, 2] if chosen.counts else [0.9, 0.7, 0.5]
    thresholds = sorted({chosen.threshold(each) for each in given or defaults}, reverse=True)
    algorithms = [find_algorithm(name, chosen) for name in dict.fromkeys(listed(algorithm))]
    workers, limit = options.pop("workers", None), options.pop("time_limit", None)
    counts = [16] if workers is None else [workers] if isinstance(workers, int) else workers
    if options.get("engine", "local") != "local" or options.get("spark"):
        raise UsageError("Algorithms are compared locally; --workers models a cluster.")
    if report:
        check_destination(report)
    tables = [(left, Wanted(on, block=block))]
    if right is not None:
        tables.append((right, Wanted(right_on, block=right_block)))

    with Run(**options) as run:
        start = time.perf_counter()
        inputs = open_inputs(
            run, tables, tokens=tokens, keep_case=keep_case, fold_accents=fold_accents
        )
        collection = collect(run, inputs, chosen, may_search=False)
        make_sets(run, collection.gathering)
        [sets] = run.fetch_row("SELECT count(*) FROM sets")
        seconds = time.perf_counter() - start
        run.stats.plan.update(sets=sets, preparation_seconds=round(seconds, 3))
        log.info("Prepared %s distinct sets in %.2f s, which no row counts.", f"{sets:,}", seconds)
        bench = Bench(
            run.database, chosen, collection.two_sided, counts, 10 if limit is None else limit
        )
        trials = [
            trial
            for each in algorithms or ALGORITHMS.values()
            for trial in _trials(bench, each, thresholds, bool(options.get("progress")))
        ]
        if report:
            from sqlssj.similarity.comparison_page import comparison_page

            labels = " and ".join(side.label for side in inputs.sides)
            about = f"{labels}: {sets:,} distinct sets, prepared in {seconds:.2f} s; {chosen.name}"
            comparison_page(trials, about).write(report)
        rows = literal([asdict(trial) for trial in trials])
        select = f"SELECT {_COLUMNS}\nFROM (SELECT unnest({rows}, recursive := true))"
        return Result(run, Step("result", select))


def _trials(
    bench: Bench, algorithm: Algorithm, thresholds: list[Fraction], progress: bool
) -> Iterator[Trial]:
    status = "cannot serve" if algorithm.refusal(bench.measure) else None
    for threshold in thresholds:
        if status:
            yield from bench.without_figures(algorithm, threshold, status)
            continue
        if progress:
            log.info("Running %s at %g.", algorithm.name, threshold)
        trials = bench.trials(algorithm, threshold)
        status = None if trials[0].status == "ok" else "not tried"
        yield from trials
