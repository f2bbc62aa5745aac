"""The whole of a ranking as a page, with plots."""

import polars as pl

from sqlssj.lab import summary
from sqlssj.lab.findings import Findings, Ranking
from sqlssj.lab.timings import DIMENSIONS
from sqlssj.report import Block, Figure, Figures, Page, Section, plots

MOST_PLOTTED = 40, 100  # queries and layouts in the map of slowdowns


def ranking_page(ranking: Ranking) -> Page:
    choice = ranking.recommendation
    headline = Figures([Figure(name, getattr(choice, name), "good") for name in DIMENSIONS])
    sections = [
        Section("Recommendation", [headline, *summary.recommendation(ranking)]),
        Section("Rank scores", _score_plot(ranking)),
        Section("Coherence", summary.coherence(ranking)),
    ]
    for name, found in reversed(ranking.datasets.items()):
        happened = [*summary.scores(found), *summary.queries(found), _slowdown_map(found)]
        why = [*summary.causes(found), *summary.costs(found), *_shuffle_plot(found)]
        order = [_front_plot(found), *summary.layouts(found), *summary.conformance(found)]
        sections += [
            Section(f"{name}: what happened", happened),
            Section(f"{name}: where the winner changes", summary.dependencies(found.dependencies)),
            Section(f"{name}: why", [*why, *summary.gaps(found.gaps)]),
            Section(f"{name}: the layouts in order", order),
        ]
    largest = ranking.datasets[choice.dataset]
    ties = (
        "Every difference counts: ties are off."
        if ranking.tolerance is None
        else f"Times within {ranking.tolerance * 100:g}% of each other, or within their noise, tie."
    )
    subtitle = f"{len(largest.layouts)} layouts on {len(largest.queries)} queries. {ties}"
    return Page("How to store this RDF", [each for each in sections if each.blocks], subtitle)


def _score_plot(ranking: Ranking) -> list[Block]:
    option, score = pl.format("{}: {}", "dimension", "option"), pl.col("score").round(2)
    scores = {
        name: dict(found.scores.select(option, score).rows())
        for name, found in ranking.datasets.items()
    }
    options = list(dict.fromkeys(each for found in reversed(scores.values()) for each in found))
    series = {name: [found.get(each) for each in options] for name, found in scores.items()}
    label = "rank score: 1 wins every duel, 0 loses every one"
    return [plots.bar_plot(options, series, label=label)] if options else []


def _slowdown_map(found: Findings) -> Block:
    by_time = found.queries.sort("median_seconds", nulls_last=True)["query"]
    queries = by_time.tail(MOST_PLOTTED[0]).to_list()
    layouts = found.layouts["layout"].head(MOST_PLOTTED[1]).to_list()
    cells = {row[:2]: row[2] for row in found.cells.select("layout", "query", "slowdown").rows()}
    caption = "Each time over that of the query's best layout. A dash did not finish."
    if len(layouts) * len(queries) < len(cells):
        caption += f" Shown: the {len(layouts)} best layouts on the {len(queries)} longest queries."
    ratios = [[cells[layout, query] for query in queries] for layout in layouts]
    return plots.ratio_map(layouts, queries, ratios, caption=caption)


def _shuffle_plot(found: Findings) -> list[Block]:
    volumes = (
        found.cells.filter(~pl.col("shuffle_bytes").has_nulls().over("query"))
        .group_by("schema", "partition")
        .agg(pl.col("shuffle_bytes").mean() / 1e6)
        .sort("schema", "partition")
    )
    if volumes.is_empty():
        return []
    table = volumes.pivot("partition", index="schema", values="shuffle_bytes")
    series = {each.name: each.to_list() for each in table.drop("schema")}
    return [plots.bar_plot(table["schema"].to_list(), series, label="MB that a query shuffles")]


def _front_plot(found: Findings) -> Block:
    kinds = {
        "on the Pareto front": pl.col("pareto"),
        "dominated": ~pl.col("pareto") & (pl.col("failures") == pl.col("failures").min()),
        "finished fewer queries": pl.col("failures") > pl.col("failures").min(),
    }
    points = {
        kind: found.layouts.filter(test).select("slowdown", "worst_slowdown").drop_nulls().rows()
        for kind, test in kinds.items()
    }
    return plots.scatter_plot(
        {kind: each for kind, each in points.items() if each},
        x_label="slowdown by geometric mean",
        y_label="slowdown on its worst query",
        log=True,
        caption="A point for each layout. The lower left is best.",
    )
