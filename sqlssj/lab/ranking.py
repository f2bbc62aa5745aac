"""Ranks layouts by their run times: what happened, why, and what to do."""

from collections.abc import Sequence
from itertools import pairwise
from os import PathLike

import polars as pl

from sqlssj.errors import InputError, UsageError
from sqlssj.lab import descriptive, diagnostic, prescriptive
from sqlssj.lab.comparison import Comparison, compare
from sqlssj.lab.findings import Findings, Ranking
from sqlssj.lab.names import chosen, parsed_size
from sqlssj.lab.timings import read_timings, with_disputes
from sqlssj.tables.atomic import check_destination
from sqlssj.tables.inputs import Source


def rank_layouts(
    timings: Source,
    *,
    dataset: str | Sequence[str] | None = None,
    query: str | Sequence[str] | None = None,
    ties: bool = True,
    tolerance: float = 0.05,
    top: int = 3,
    worst: int | None = None,
    report: str | PathLike[str] | None = None,
) -> Ranking:
    """Ranks the layouts in a table of run times, and recommends one for the largest dataset.

    Times that differ by less than `tolerance`, or by less than their noise, tie. Conformance asks
    how seldom the `top` layouts are among a query's `worst` (by default, the slower half).
    """
    if not 0 <= tolerance < 1:
        raise UsageError(f"--tolerance is a share below 1, such as 0.05 for 5%, not {tolerance}.")
    if top < 1 or (worst is not None and worst < 1):
        raise UsageError("--top and --worst must be at least 1.")
    if report is not None and check_destination(report).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"Cannot write {report}: end its name in .html.")
    rows = read_timings(timings)
    if rows.is_empty():
        raise InputError("The timings have no rows. Make some with `sqlssj rdf bench`.")
    for column, wanted in [("dataset", dataset), ("query", query)]:
        # Q1 and q1 are one query.
        rows = rows.with_columns(pl.first(column).over(pl.col(column).str.to_lowercase()))
        known = rows[column].unique(maintain_order=True).to_list()
        rows = rows.filter(pl.col(column).is_in(chosen(wanted, known, column)))
    _check_comparable(rows)
    runs = _by_size(with_disputes(rows))
    comparisons = {name: compare(each, ties, tolerance) for name, each in runs.items()}
    found = {name: _findings(name, each, top, worst) for name, each in comparisons.items()}
    largest = list(runs)[-1]
    data = runs[largest]["data"].drop_nulls().first()
    ranking = Ranking(
        prescriptive.recommend(
            largest, comparisons[largest], found[largest].layouts, str(data or "")
        ),
        found,
        _coherence(found, comparisons[largest].tolerance),
        tolerance if ties else None,
    )
    if report is not None:
        from sqlssj.lab.page import ranking_page

        ranking_page(ranking).write(report)
    return ranking


def _check_comparable(rows: pl.DataFrame) -> None:
    setups = pl.col("setup").drop_nulls().n_unique().over("dataset", "query")
    if len(mixed := rows.filter(setups > 1)):
        raise InputError(
            f"The runs of {mixed['query'][0]} on {mixed['dataset'][0]} differ in their data, query "
            "text or settings. Give each kind its own name in the dataset column."
        )


def _by_size(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Each dataset's rows, smallest first. Without `triples`, a name such as 100M is the size."""

    def size(runs: pl.DataFrame) -> int:
        return runs.select(pl.max("triples")).item() or parsed_size(runs["dataset"][0]) or 0

    return {each["dataset"][0]: each for each in sorted(rows.partition_by("dataset"), key=size)}


def _findings(dataset: str, comparison: Comparison, top: int, worst: int | None) -> Findings:
    if not comparison.cells["seconds"].count():
        raise InputError(
            f"No layout finished a query on {dataset}, so there is nothing to rank. "
            "Measure with a higher --timeout, or pick others with --dataset."
        )
    places = descriptive.places(comparison)
    scores = descriptive.scores(places)
    gaps = diagnostic.large_gaps(comparison)
    layouts = prescriptive.standings(comparison, places)
    return Findings(
        cells=comparison.cells,
        queries=descriptive.queries(comparison),
        scores=scores,
        dependencies=descriptive.dependencies(places, scores),
        costs=diagnostic.costs(comparison),
        gaps=diagnostic.explained(gaps),
        causes=diagnostic.causes(gaps),
        layouts=layouts,
        conformance=prescriptive.conformance(comparison, layouts, top, worst),
    )


def _coherence(found: dict[str, Findings], tolerance: float) -> pl.DataFrame:
    rows = [
        (smaller, larger, criterion, distance)
        for smaller, larger in pairwise(found)
        for criterion, distance in prescriptive.kendall_distances(
            found[smaller].layouts, found[larger].layouts, tolerance
        ).items()
    ]
    columns = {"smaller": str, "larger": str, "criterion": str, "distance": float}
    return pl.DataFrame(rows, columns, orient="row")
