"""Why it happened: what else grew when one choice made a query much slower."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from sqlssj.lab.comparison import Comparison
from sqlssj.lab.timings import COSTS, DIMENSIONS

LARGE_GAP = 2.0
GROWTH = 1.25  # a cost that grew by less explains nothing
WORDS = {
    "joins": "joins",
    "files": "files",
    "rows_scanned": "rows scanned",
    "bytes_scanned": "bytes scanned",
    "intermediate_rows": "intermediate rows",
    "skew": "partition skew",
    "shuffle_bytes": "bytes shuffled",
}
_ON_WORKERS = ("skew", "shuffle_bytes")


def costs(comparison: Comparison) -> pl.DataFrame:
    """Each option's mean cost per query, over the queries for which all layouts have that cost."""
    comparable = comparison.cells.with_columns(
        pl.when(~pl.col(name).has_nulls().over("query")).then(name) for name in COSTS
    )
    return pl.concat(
        comparable.group_by(dimension=pl.lit(dimension), option=dimension)
        .agg(pl.col(*COSTS, "store_bytes").mean())
        .sort("option")
        for dimension in DIMENSIONS
    )


def large_gaps(comparison: Comparison) -> pl.DataFrame:
    """Every duel in one dimension that was lost by a large factor, with both sides' costs."""
    measured = comparison.cells.select("query", "layout", *COSTS)
    rivals = measured.select("query", pl.exclude("query").name.suffix("_rival"))
    return (
        comparison.duels.drop_nulls("dimension")
        .with_columns(ratio=pl.col("seconds") / pl.col("seconds_rival"))
        .filter("beaten", pl.col("ratio") >= LARGE_GAP)
        .join(measured, on=["query", "layout"])
        .join(rivals, on=["query", "layout_rival"])
        .sort(-pl.col("ratio"), "query", "layout", "layout_rival")
    )


def causes(large_gaps: pl.DataFrame) -> pl.DataFrame:
    """For each dimension, the share of its large gaps in which each cost grew."""
    return (
        large_gaps.group_by("dimension")
        .agg(pl.len().alias("gaps"), *(_grew(name).mean() for name in COSTS))
        .sort(pl.col("dimension").cast(pl.Enum(DIMENSIONS)))
    )


def explained(large_gaps: pl.DataFrame) -> pl.DataFrame:
    """The widest gap that each option opens on each query, with the costs that grew."""
    widest = large_gaps.unique(["query", "dimension", "option"], keep="first", maintain_order=True)
    grown = pl.concat_list(pl.when(_grew(name)).then(pl.lit(name)) for name in COSTS)
    widest = widest.with_columns(causes=grown.list.drop_nulls())
    return widest.select(
        "query",
        "dimension",
        "ratio",
        "causes",
        explanation=pl.Series(map(_explanation, widest.iter_rows(named=True)), dtype=pl.String),
        slow="layout",
        fast="layout_rival",
        fast_option=pl.coalesce(pl.when(dimension=d).then(f"{d}_rival") for d in DIMENSIONS),
        slow_seconds="seconds",
        fast_seconds="seconds_rival",
        slow_costs=pl.struct(COSTS),
        fast_costs=pl.struct(pl.col(f"{name}_rival").alias(name) for name in COSTS),
    )


def _grew(cost: str) -> pl.Expr:
    slow, fast = pl.col(cost), pl.col(f"{cost}_rival")
    return (slow > fast) & (slow >= GROWTH * fast)


def _explanation(gap: Mapping[str, Any]) -> str | None:
    known = [name for name in COSTS if None not in (gap[name], gap[f"{name}_rival"])]
    if not known:
        return None
    growth = {name: gap[name] / max(gap[f"{name}_rival"], 1) for name in gap["causes"]}

    def said(name: str) -> str:
        slow, fast = gap[name], gap[f"{name}_rival"]
        if name in ("joins", "files") or not fast:
            return f"{WORDS[name]} {slow:,.0f} against {fast:,.0f}"
        return f"{growth[name]:,.1f}x the {WORDS[name]}"

    ordered = sorted(growth, key=lambda name: -growth[name])
    here = [said(name) for name in ordered if name not in _ON_WORKERS]
    if gap["dimension"] == "format" and gap["rows_scanned"] and gap["rows_scanned_rival"]:
        per_row = gap["ratio"] * gap["rows_scanned_rival"] / gap["rows_scanned"]
        here += [f"{per_row:,.1f}x the time per row scanned"] * (per_row >= GROWTH)
    text = ", ".join(here) or "no cost measured on one machine grew"
    if spread := [said(name) for name in ordered if name in _ON_WORKERS]:
        text += f"; on several workers, {', '.join(spread)}"
    return text
