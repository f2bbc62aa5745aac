"""Puts a ranking into words and tables, for a terminal or a page."""

from collections.abc import Callable
from typing import Any

import polars as pl

from sqlssj.lab.descriptive import CLASS_FACTOR
from sqlssj.lab.diagnostic import GROWTH, LARGE_GAP, WORDS
from sqlssj.lab.findings import Findings, Ranking
from sqlssj.lab.names import size_name
from sqlssj.lab.timings import DIMENSIONS
from sqlssj.report import Block, Grid, Section, Text

# A column's heading, and how its values are shown; `str` marks text, which is aligned left.
Columns = dict[str, tuple[str, Callable[[Any], str]]]
BRIEF_ROWS = 10
_BRIEF_GAPS = 3  # for each dimension
_SCORE, _COUNT = "{:.3f}".format, "{:,}".format


def sections(ranking: Ranking) -> list[Section]:
    """The short form: every dataset's scores, and the main findings on the largest."""
    name = ranking.recommendation.dataset
    found = ranking.datasets[name]
    exceptions = found.dependencies.filter(pl.col("given") != "query")
    widest = found.gaps.filter(pl.int_range(pl.len()).over("dimension") < _BRIEF_GAPS)
    return [
        *(Section(f"Rank scores on {n}", scores(each)) for n, each in ranking.datasets.items()),
        Section(f"Queries on {name}", queries(found)),
        Section("Where the winner depends on another choice", dependencies(exceptions)),
        Section("The widest gaps", gaps(widest)),
        Section("Mean cost of a query", costs(found)),
        Section(f"The best layouts on {name}", layouts(found, BRIEF_ROWS)),
        Section("How far to trust the order", [*conformance(found), *coherence(ranking)]),
        Section("Recommendation", recommendation(ranking)),
    ]


def recommendation(ranking: Ranking) -> list[Block]:
    choice = ranking.recommendation
    blocks: list[Block] = [Text(f"Use {choice.layout} for {choice.dataset}. {choice.reason}")]
    if choice.unfinished:
        missed = ", ".join(choice.unfinished)
        blocks.append(
            Text(f"No layout finished every query; this one missed {missed}.", tone="bad")
        )
    return [*blocks, Text(choice.command, code=True)] if choice.command else blocks


def scores(found: Findings) -> list[Block]:
    columns: Columns = {
        "dimension": ("dimension", str),
        "option": ("option", str),
        "score": ("score", _SCORE),
    }
    caption = (
        "A score is the share of duels won against layouts that differ in that dimension only."
    )
    if failed := found.queries.filter(pl.col("failures") > 0)["query"].to_list():
        columns["common_score"] = (f"on {len(found.queries) - len(failed)} queries", _SCORE)
        caption += (
            f" Some layouts did not finish {', '.join(failed)} and lose there; the second score "
            "and the slowdown leave those queries out."
        )
    return _grid(found.scores, columns | {"slowdown": ("slowdown", _times)}, caption)


def queries(found: Findings) -> list[Block]:
    columns: Columns = {
        "query": ("query", str),
        "length": ("length", str),
        "best": ("best", str),
        "best_seconds": ("best time", _duration),
        "tied_with_best": ("ties", _COUNT),
        "worst": ("worst", str),
        "worst_seconds": ("worst time", _duration),
    }
    failures: Columns = (
        {"failures": ("unfinished", _COUNT)} if found.queries["failures"].sum() else {}
    )
    caption = f"Short and long queries are over {CLASS_FACTOR}x from the median query's time."
    return _grid(found.queries, columns | failures, caption)


def dependencies(rows: pl.DataFrame) -> list[Block]:
    columns: Columns = {
        "dimension": ("dimension", str),
        "context": ("given", str),
        "winner": ("winner", str),
        "score": ("score", _SCORE),
        "usual_winner": ("usual winner", str),
        "usual_winner_score": ("its score", _SCORE),
    }
    rows = rows.with_columns(context=pl.concat_str("given", "value", separator=" "))
    return _grid(rows, columns) or [Text("No dimension's winner is clearly beaten anywhere.")]


def gaps(rows: pl.DataFrame) -> list[Block]:
    columns: Columns = {
        "query": ("query", str),
        "slow": ("slow", str),
        "fast_option": ("against", str),
        "ratio": ("gap", _times),
        "explanation": ("measured cause", str),
    }
    rows = rows.sort(pl.col("dimension").cast(pl.Enum(DIMENSIONS)), maintain_order=True)
    if len(rows) and rows["explanation"].is_null().all():
        untold = {name: each for name, each in columns.items() if name != "explanation"}
        return _grid(rows, untold, "These timings hold no costs, so no cause can be measured.")
    return _grid(rows, columns) or [Text(f"No one choice makes a query {LARGE_GAP:g}x slower.")]


def causes(found: Findings) -> list[Block]:
    shares = {name: (WORDS[name], "{:.0%}".format) for name in WORDS if found.causes[name].count()}
    columns: Columns = {"dimension": ("dimension", str), "gaps": ("large gaps", _COUNT), **shares}
    caption = (
        f"Where one choice made a query at least {LARGE_GAP:g}x slower, how often each cost grew "
        f"by {GROWTH - 1:.0%} or more."
    )
    return _grid(found.causes, columns, caption) if shares else []


def costs(found: Findings) -> list[Block]:
    words = WORDS | {"store_bytes": "store size"}
    measured = {
        name: (words[name], _bytes if "bytes" in name else size_name)
        for name in words
        if found.costs[name].count()
    }
    caption = "Skew and shuffle cost time on several workers, not on the machine that was timed."
    return _grid(found.costs, {"option": ("option", str), **measured}, caption) if measured else []


def layouts(found: Findings, most: int | None = None) -> list[Block]:
    table = found.layouts
    columns: Columns = {
        "place": ("place", _COUNT),
        "layout": ("layout", str),
        "slowdown": ("slowdown", _times),
        "worst_slowdown": ("at worst", _times),
        "total_seconds": ("all queries", _duration),
        "failures": ("unfinished", _COUNT),
        "shuffle_bytes": ("shuffled", _bytes),
        "store_bytes": ("store size", _bytes),
        "front": ("Pareto front", str),
    }
    table = table.with_columns(front=pl.when("pareto").then(pl.lit("yes")))
    shown = {
        n: each for n, each in columns.items() if table[n].dtype == pl.String or table[n].sum()
    }
    caption = (
        f"Slowdown is the geometric mean of the time over each query's best. The Pareto front has "
        f"{table['pareto'].sum()} of {len(table)}: of the layouts that finish most queries, "
        "those that no other equals on all queries and beats on one."
    )
    return _grid(table[:most], shown, caption)


def conformance(found: Findings) -> list[Block]:
    columns: Columns = {
        "criterion": ("ordered by", str),
        "conformance": ("conformance", _SCORE),
        "leaders": ("top layouts", str),
    }
    table = found.conformance.with_columns(leaders=pl.col("top").list.join(", "))
    caption = (
        f"Conformance is 1 if no top layout is among any query's worst {table['worst'].max()!r}."
    )
    return _grid(table, columns, caption)


def coherence(ranking: Ranking) -> list[Block]:
    columns: Columns = {
        "smaller": ("from", str),
        "larger": ("to", str),
        "criterion": ("ordered by", str),
        "distance": ("Kendall distance", _SCORE),
    }
    caption = "Coherence across sizes: the share of pairs of layouts that change places."
    return _grid(ranking.coherence, columns, caption)


def _grid(rows: pl.DataFrame, columns: Columns, caption: str = "") -> list[Block]:
    """A table, or nothing if there are no rows."""
    texts = [
        ["-" if row[name] is None else show(row[name]) for name, (_, show) in columns.items()]
        for row in rows.iter_rows(named=True)
    ]
    headings = [heading for heading, _ in columns.values()]
    numeric = [heading for heading, show in columns.values() if show is not str]
    return [Grid(headings, texts, caption, numeric)] if texts else []


def _times(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 10 else 1}f}x"


def _duration(seconds: float) -> str:
    number, unit = (seconds * 1000, "ms") if seconds < 1 else (seconds, "s")
    return f"{number:,.0f} {unit}" if number >= 100 else f"{number:.3g} {unit}"


def _bytes(number: float) -> str:
    power = min((len(str(round(number))) - 1) // 3, 4)
    return f"{float(f'{number / 1000**power:.3g}'):g} {['B', 'kB', 'MB', 'GB', 'TB'][power]}"
