"""What happened: the queries, and Bench-Ranking's rank scores (Ragab et al.).

Beyond that method, a tie shares its points, and the size of each option's gap is shown.
"""

import polars as pl

from sqlssj.lab.comparison import Comparison, geometric_mean
from sqlssj.lab.timings import DIMENSIONS

CLASS_FACTOR = 2  # a short query takes under half the median query's time, a long one over twice
CLEAR_LEAD = 0.1  # in rank score

_IN_ORDER = pl.col("dimension").cast(pl.Enum(DIMENSIONS))


def queries(comparison: Comparison) -> pl.DataFrame:
    """Each query's class, and its best and worst layout. One that failed is the worst."""
    seconds, layout, median = pl.col("seconds"), pl.col("layout"), pl.col("median_seconds")
    in_order = layout.sort_by(seconds, nulls_last=True, maintain_order=True)
    summary = comparison.cells.group_by("query", maintain_order=True).agg(
        median_seconds=seconds.median(),
        best=pl.when(seconds.count() > 0).then(in_order.first()),
        best_seconds=seconds.min(),
        worst=in_order.last(),
        worst_seconds=pl.when(~seconds.has_nulls()).then(seconds.max()),
        failures=seconds.null_count(),
    )
    ties = comparison.duels.group_by("query", best="layout").agg(
        tied_with_best=(pl.col("points") == 0.5).sum()
    )
    length = (
        pl.when(median.is_null() | (median > median.median() * CLASS_FACTOR))
        .then(pl.lit("long"))
        .when(median < median.median() / CLASS_FACTOR)
        .then(pl.lit("short"))
        .otherwise(pl.lit("medium"))
    )
    return summary.join(ties, on=["query", "best"], how="left", maintain_order="left").with_columns(
        pl.col("tied_with_best").fill_null(0), length=length
    )


def places(comparison: Comparison) -> pl.DataFrame:
    """Each cell against those that differ from it in one dimension.

    In place r of d it has (d - r) / (d - 1) points, which is the share of its duels that it wins.
    """
    complete = comparison.cells.group_by("query").agg(common=~pl.col("seconds").has_nulls())
    fastest = pl.min_horizontal(pl.col("seconds").first(), pl.col("seconds_rival").min())
    return (
        comparison.duels.drop_nulls("dimension")
        .group_by("dimension", "option", "layout", *DIMENSIONS, "query", maintain_order=True)
        .agg(pl.col("points").mean(), slowdown=pl.col("seconds").first() / fastest)
        .join(complete, on="query", maintain_order="left")
    )


def scores(places: pl.DataFrame) -> pl.DataFrame:
    """Each option's rank score, on all queries and on those that every layout finished."""
    points, common = pl.col("points"), pl.col("common")
    return (
        places.group_by("dimension", "option")
        .agg(
            score=points.mean(),
            common_score=points.filter(common).mean(),
            slowdown=geometric_mean(pl.col("slowdown").filter(common)),
        )
        .sort(_IN_ORDER, -pl.col("score").round(9), "slowdown", "option")
    )


def dependencies(places: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """Where a dimension's usual winner is clearly beaten: given another option, or one query."""
    usual = scores.group_by("dimension").agg(usual_winner=pl.col("option").first())
    score, option = pl.col("score"), pl.col("option")
    contexts = pl.concat(
        places.filter(pl.col("dimension") != given)
        .group_by("dimension", "option", value=given, maintain_order=True)
        .agg(score=pl.col("points").mean())
        .with_columns(given=pl.lit(given))
        for given in (*DIMENSIONS, "query")
    )
    return (
        contexts.join(usual, on="dimension", maintain_order="left")
        .group_by("dimension", "given", "value", "usual_winner", maintain_order=True)
        .agg(
            winner=option.get(score.arg_max()),
            score=score.max(),
            usual_winner_score=score.filter(option == pl.col("usual_winner")).first(),
        )
        .filter((score - pl.col("usual_winner_score")).round(9) >= CLEAR_LEAD)
        .sort(_IN_ORDER, maintain_order=True)
    )
