"""Cuts large groups into cells, so that a probe meets only the candidates in its windows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlssj.checks.accuracy.rounds import Round
from sqlssj.checks.accuracy.search import Search
from sqlssj.checks.accuracy.windows import Window
from sqlssj.checks.clauses import select
from sqlssj.engine.steps import by_key
from sqlssj.quoting import literal

MOST_AXES = 3  # each doubles the copies of a row
_LEAST_CELLS = 4
_EVEN_SPAN = 8  # on an even axis, no window covers more cells than this
_EVEN_ENOUGH = 1.25  # of widths: the root of their mean square, over their mean
_LARGEST = 1e150  # its square is still a double
_SCALES = {"": float, "asinh": math.asinh}  # the second suits relative tolerances


@dataclass(frozen=True)
class Axis:
    """Cells as wide as the average window, so that windows cover two cells on average."""

    window: Window
    least: float
    greatest: float
    scale: str = ""
    width: float = 1.0
    widest: float = 0.0

    @property
    def cells(self) -> float:
        scale = _SCALES[self.scale]
        return (scale(self.greatest) - scale(self.least)) / self.width

    def scaled(self, sql: str) -> str:
        return (
            f"{self.scale}(least(greatest({sql}, {literal(self.least)}), {literal(self.greatest)}))"
        )

    @property
    def ends(self) -> tuple[str, str]:
        """NaN sorts last, so as a low end it is dropped, and then `greatest` gives the least."""
        return self.scaled(f"nullif({self.window.low}, 'nan')"), self.scaled(self.window.high)

    @property
    def is_open(self) -> str:
        return f"({self.window.low}) + ({self.window.high}) IS NOT NULL"

    def cell(self, side: str) -> str:
        def number(scaled: str) -> str:
            return f"floor({scaled} / {literal(self.width)})::BIGINT"

        if side == self.window.point_side:
            point = self.window.point
            return f"CASE WHEN {point} IS NOT NULL THEN {number(self.scaled(point))} END"
        covered = f"generate_series({', '.join(map(number, self.ends))})"
        return f"unnest(CASE WHEN {self.is_open} THEN {covered} END)"


def axes(round: Round, windows: Sequence[Window]) -> list[Axis]:
    """The windows that cut finest. Only one may be uneven, or the copies would multiply."""
    measured = [axis for each in windows[: 2 * MOST_AXES] if (axis := _measured(round, each))]
    useful = sorted((a for a in measured if a.cells >= _LEAST_CELLS), key=lambda a: -a.cells)
    even = [axis for axis in useful[1:] if axis.widest <= _EVEN_SPAN * axis.width]
    return [*useful[:1], *even][:MOST_AXES] or measured[:1]


def in_cells(round: Round, axes: Sequence[Axis]) -> Round:
    """The round with cells among its keys. A row with a window is copied to each cell in it."""
    query = _with_cells(round.candidates, "target", "candidate", axes)
    cells = [(f"probe_cell_{n}", f"candidate_cell_{n}") for n in range(1, len(axes) + 1)]
    placed = round.with_candidates("candidate_cells", query, "The cells of each target row.")
    return replace(placed, probes=probes_in_cells(round, axes), keys=[*round.keys, *cells])


def probes_in_cells(round: Round, axes: Sequence[Axis]) -> str:
    query = _with_cells(round.probes, "source", "probe", axes)
    return round.steps.map("probe_cells", round.probes, query, "The cells of each source row.")


def drop_matched(round: Round, cells: Round, search: Search) -> Round:
    """The probes of `round` of which no copy in `cells` finds a match."""
    read = [*(key for key, _ in round.keys), *(search.names[v] for v in search.values("source"))]
    pairs = [(name, f"matched_{name}") for name in dict.fromkeys(read)]
    query = select(
        [f"{own} AS {other}" for own, other in pairs],
        f"FROM {cells.probes}",
        f"SEMI JOIN {cells.candidates}\n    ON {cells.on(search.test)}",
        "GROUP BY ALL",
    )
    matched = round.steps.issue("matched", query, cells.needs(), "The values that find a match.")
    rest = Round(round.steps, round.probes, matched, pairs)
    return replace(round, probes=rest.unmatched([], "The source rows with other values.").probes)


def sampled(cells: Round, search: Search, rows: int) -> Round:
    """The same with only a few candidates in each cell, spread over their values."""
    keys = [key for _, key in cells.keys]
    values = ", ".join(search.names[each] for each in search.values("target"))
    query = (
        f"FROM {cells.candidates}\n"
        f"QUALIFY row_number() OVER (PARTITION BY {', '.join(keys)} ORDER BY hash({values})) "
        f"<= {rows}"
    )
    needs = {cells.candidates: by_key(*dict.fromkeys(keys))}
    about = "In a crowded cell, most source rows match one of its first few candidates."
    return replace(cells, candidates=cells.steps.issue("sample", query, dict(needs), about))


def _with_cells(table: str, side: str, role: str, axes: Sequence[Axis]) -> str:
    for number, axis in enumerate(axes, 1):
        query = select(["*", f"{axis.cell(side)} AS {role}_cell_{number}"], f"FROM {table}")
        table = f"({query})"
    return query


def _measured(round: Round, window: Window) -> Axis | None:
    points, spans = round.probes, round.candidates
    if window.point_side == "target":
        points, spans = spans, points
    endless = f"NOT isfinite({window.point})"
    if window.finite and any(n for (n,) in round.steps.partials(points, ["count(*)"], endless)):
        return None
    ends = [f"min({window.point})", f"max({window.point})"]
    tasks = round.steps.partials(points, ends, f"abs({window.point}) < {_LARGEST}")
    if not (found := [each for task in tasks for each in task if each is not None]):
        return None
    fits = []
    for scale in _SCALES:
        axis = Axis(window, min(found), max(found), scale)
        span = "greatest({1} - {0}, 0)".format(*axis.ends)
        figures = ["count(*)", f"sum({span})", f"sum({span} ** 2)", f"max({span})"]
        tasks = [task for task in round.steps.partials(spans, figures, axis.is_open) if task[0]]
        if not tasks:
            return None
        counts, totals, squares, widest = zip(*tasks, strict=True)
        mean = sum(totals) / sum(counts)
        finest = max(abs(_SCALES[scale](each)) for each in found) / 2**52
        unevenness = math.sqrt(sum(squares) / sum(counts)) / mean if mean else 0
        fits.append(
            (unevenness, replace(axis, width=max(mean, finest, 1e-300), widest=max(widest)))
        )
    return min(fits, key=lambda fit: max(fit[0], _EVEN_ENOUGH))[1]
