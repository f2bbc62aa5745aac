"""What to do: the order of the layouts, how far to trust it, and one recommendation."""

import shlex
from dataclasses import dataclass

import polars as pl

from sqlssj.lab.comparison import Comparison, geometric_mean, significant_lead
from sqlssj.lab.timings import DIMENSIONS
from sqlssj.store.layouts import LAYOUTS


@dataclass(frozen=True)
class Recommendation:
    dataset: str
    layout: str
    schema: str
    partition: str
    format: str
    reason: str
    tied_with: list[str]
    unfinished: list[str]  # the queries that it did not finish
    command: str | None  # None if sqlssj has no such layout


def standings(comparison: Comparison, places: pl.DataFrame) -> pl.DataFrame:
    """The layouts, best first: by the queries that they failed, and then by their slowdown.

    `slowdown` is the geometric mean, over the queries, of the time over the best layout's.
    """
    seconds, finished = pl.col("seconds"), pl.col("seconds").is_not_null()
    table = comparison.cells.group_by("layout", *DIMENSIONS).agg(
        pl.col("store_bytes").mean(),
        failures=seconds.null_count(),
        slowdown=geometric_mean(pl.col("slowdown")),
        worst_slowdown=pl.col("slowdown").max(),
        noise=(pl.col("noise").filter(finished) ** 2).sum().sqrt() / seconds.count().clip(1),
        total_seconds=pl.when(finished.all()).then(seconds.sum()),
        shuffle_bytes=pl.when(~pl.col("shuffle_bytes").filter(finished).has_nulls()).then(
            pl.col("shuffle_bytes").filter(finished).sum()
        ),
    )
    points = places.group_by("layout").agg(
        pl.col("points").filter(pl.col("dimension") == name).mean().round(9).alias(f"{name}_score")
        for name in DIMENSIONS
    )
    table = table.join(points, on="layout", how="left").sort("failures", "slowdown", "layout")
    table = table.with_row_index("place", offset=1)
    eligible = pl.col("failures") == pl.col("failures").min()
    dominated = pl.col("layout").is_in(_dominated(comparison, table))
    return table.with_columns(pareto=eligible & ~dominated)


def conformance(
    comparison: Comparison, standings: pl.DataFrame, top: int, worst: int | None
) -> pl.DataFrame:
    """For each criterion, the share of its `top` layouts' cells that are not among the `worst`."""
    size = len(standings)
    worst = min(size // 2 if worst is None else worst, size - 1)
    top = min(top, size - worst)
    ranked_low = pl.col("seconds").first().is_null() | (pl.col("beaten").sum() >= size - worst)
    cells = comparison.duels.group_by("layout", "query").agg(low=ranked_low)
    rows = []
    for criterion in _criteria(standings) if size > 1 else ():
        key = pl.col("place") if criterion == "overall" else -pl.col(f"{criterion}_score")
        leaders = standings.sort("failures", key, "place", nulls_last=True)["layout"][
            :top
        ].to_list()
        share = cells.filter(pl.col("layout").is_in(leaders)).select(pl.mean("low")).item()
        rows.append((criterion, leaders, worst, 1 - share))
    columns = {"criterion": str, "top": list[str], "worst": int, "conformance": float}
    return pl.DataFrame(rows, columns, orient="row")


def kendall_distances(
    first: pl.DataFrame, second: pl.DataFrame, tolerance: float
) -> dict[str, float]:
    """For each criterion, the share of pairs of layouts that two standings order oppositely."""
    distances = {}
    for criterion in [each for each in _criteria(first) if each in _criteria(second)]:
        one, other = (_leads(each, criterion, tolerance) for each in (first, second))
        if len(pairs := one.join(other, on=["layout", "layout_rival"])):
            opposed = pl.col("lead") * pl.col("lead_right") < 0
            distances[criterion] = pairs.select(opposed.mean()).item()
    return distances


def recommend(
    dataset: str, comparison: Comparison, standings: pl.DataFrame, data: str | None
) -> Recommendation:
    """The first layout; or, of those on the front that tie with it, the one that costs least."""
    leader = standings["layout"][0]
    leads = _leads(standings, "overall", comparison.tolerance)
    tied = leads.filter(layout=leader, lead=0)["layout_rival"].to_list()
    equals = standings.filter(pl.col("layout").is_in([leader, *tied]))
    front = equals.filter("pareto")
    choice = front.sort("shuffle_bytes", "store_bytes", "place", nulls_last=True).row(0, named=True)
    reason = (
        f"It takes {choice['slowdown']:.2f}x the time of each query's best layout by geometric "
        f"mean, and at worst {choice['worst_slowdown']:.2f}x."
    )
    if tied:
        reason += f" It ties with {len(tied)} other{'s' * (len(tied) > 1)}"
        reason += (
            ", and of those on the Pareto front it shuffles least, then takes the least disk."
            if len(front) > 1 and choice["shuffle_bytes"] is not None
            else "."
        )
    flags = " ".join(f"--{name} {choice[name]}" for name in DIMENSIONS)
    ours = choice["layout"] in map(str, LAYOUTS)
    cells = comparison.cells.filter(layout=choice["layout"])
    return Recommendation(
        dataset,
        choice["layout"],
        **{name: choice[name] for name in DIMENSIONS},
        reason=reason,
        tied_with=[each for each in equals["layout"] if each != choice["layout"]],
        unfinished=cells.filter(pl.col("seconds").is_null())["query"].to_list(),
        command=f"sqlssj rdf load {_argument(data)} --store DIR {flags}" if ours else None,
    )


def _argument(file: str | None) -> str:
    return shlex.quote("./" * file.startswith("-") + file) if file else "FILE"


def _dominated(comparison: Comparison, standings: pl.DataFrame) -> list[str]:
    """Layouts that a rival beats on some query and loses to on none.

    Ties can make that circular, so the rival must also stand higher.
    """
    order = pl.Enum(standings["layout"])
    return (
        comparison.duels.filter(pl.col("layout_rival").cast(order) < pl.col("layout").cast(order))
        .group_by("layout", "layout_rival")
        .agg(dominated=pl.col("beaten").any() & (pl.col("points") < 1).all())
        .filter("dominated")["layout"]
        .to_list()
    )


def _criteria(standings: pl.DataFrame) -> list[str]:
    return ["overall", *(name for name in DIMENSIONS if standings[f"{name}_score"].count())]


def _leads(standings: pl.DataFrame, criterion: str, tolerance: float) -> pl.DataFrame:
    """For each pair of layouts, 1 if the criterion puts the first ahead, -1 if behind, or 0."""
    if criterion == "overall":
        fewer = (pl.col("failures_rival").cast(int) - pl.col("failures").cast(int)).sign()
        lead = pl.when(fewer != 0).then(fewer).otherwise(significant_lead(tolerance, "slowdown"))
    else:
        lead = (pl.col(f"{criterion}_score") - pl.col(f"{criterion}_score_rival")).sign()
    return (
        standings.join(standings, how="cross", suffix="_rival")
        .filter(pl.col("layout") != pl.col("layout_rival"))
        .select("layout", "layout_rival", lead=lead.fill_null(0))
    )
