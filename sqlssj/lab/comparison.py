"""Compares layouts on each query. Noise makes a tie, and what did not finish always loses."""

import math
from dataclasses import dataclass

import polars as pl

from sqlssj.errors import InputError
from sqlssj.lab.timings import COSTS, DIMENSIONS, LAYOUT

STANDARD_ERRORS = 2
MOST_PAIRS = 10_000_000  # of layouts on queries: 45 layouts on 4,900 queries


@dataclass(frozen=True)
class Comparison:
    """One dataset's runs.

    `cells` has a row for each layout and query. Its `seconds` is the mean of the runs, or null
    unless all finished, and its `noise` is the standard error of their logarithms.

    `duels` pairs each cell with every other of its query, whose columns end in `_rival`.
    `dimension` is set where the two differ in that one only, and `option` is then the cell's own.
    """

    cells: pl.DataFrame
    duels: pl.DataFrame
    tolerance: float


def compare(rows: pl.DataFrame, ties: bool, tolerance: float) -> Comparison:
    cells = _cells(rows)
    if not ties:
        cells, tolerance = cells.with_columns(noise=pl.lit(0.0)), 0
    sides = cells.select("query", "layout", *DIMENSIONS, "seconds", "noise")
    differs = {name: pl.col(name) != pl.col(f"{name}_rival") for name in DIMENSIONS}
    alone = pl.sum_horizontal(differs.values()) == 1
    lead = significant_lead(tolerance)
    failed, rival_failed = pl.col("seconds").is_null(), pl.col("seconds_rival").is_null()
    duels = (
        sides.join(sides, on="query", suffix="_rival", maintain_order="left_right")
        .filter(pl.col("layout") != pl.col("layout_rival"))
        .with_columns(
            dimension=pl.coalesce(pl.when(alone & differs[d]).then(pl.lit(d)) for d in DIMENSIONS),
            option=pl.coalesce(pl.when(alone & differs[d]).then(d) for d in DIMENSIONS),
            points=pl.when(failed).then(0).when(rival_failed).then(1).otherwise((1 + lead) / 2),
            beaten=~rival_failed & (failed | (lead < 0)),
        )
    )
    return Comparison(cells, duels, tolerance)


def significant_lead(tolerance: float, measure: str = "seconds") -> pl.Expr:
    """1 if `measure` is below its rival's, -1 if above, and 0 within the tolerance or the noise."""
    gap = (pl.col(f"{measure}_rival") / pl.col(measure)).log()
    noise = STANDARD_ERRORS * (pl.col("noise") ** 2 + pl.col("noise_rival") ** 2).sqrt()
    band = noise.clip(lower_bound=math.log1p(tolerance))
    return pl.when(gap.abs() > band).then(gap.sign()).otherwise(0)


def geometric_mean(values: pl.Expr) -> pl.Expr:
    return values.log().mean().exp()


def _cells(rows: pl.DataFrame) -> pl.DataFrame:
    layouts = rows.select(LAYOUT, *DIMENSIONS).unique().sort("layout")
    queries = rows.select("query").unique(maintain_order=True)
    if len(layouts) ** 2 * len(queries) > MOST_PAIRS:
        raise InputError(
            f"{len(layouts):,} layouts on {len(queries):,} queries are over the limit of "
            f"{MOST_PAIRS:,} comparisons. Rank fewer of either."
        )
    status, seconds = pl.col("status"), pl.col("seconds")
    fault = pl.when(status != "ok").then(status).when(seconds.is_null()).then(pl.lit("missing"))
    measured = rows.group_by(LAYOUT, "query").agg(
        seconds.mean(),
        pl.col(*COSTS, "store_bytes").mean(),
        status=fault.drop_nulls().first().fill_null("ok"),
        runs=pl.len(),
        spread=seconds.log().std(),
    )
    # A few runs can agree by luck, so no cell counts as steadier than the typical one.
    spread = pl.max_horizontal("spread", pl.col("spread").median(), 0)
    return (
        layouts.join(queries, how="cross", maintain_order="left_right")
        .join(measured, on=["layout", "query"], how="left", maintain_order="left")
        .with_columns(
            status.fill_null("missing"),
            pl.when(status == "ok").then(seconds),
            noise=spread / pl.col("runs").sqrt(),
        )
        .with_columns(slowdown=seconds / seconds.min().over("query"))
        .drop("spread")
    )
