"""Plots for a page, drawn by matplotlib as SVG whose labels stay text.

None stands for a missing value everywhere, and leaves a gap.
"""

import io
import math
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from sqlssj.report.page import Plot, shown

Values = Sequence[float | None]

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000"]
_MARKERS = "os^DvPX*"
_WIDTH = 8.0
_LABEL_CHARACTERS = 60
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sqlssj",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e6eb",
    "legend.frameon": False,
}
# matplotlib reads its style from the process, so we borrow that for one drawing at a time.
_DRAWING = threading.Lock()


def line_plot(
    x: Sequence[float] | Sequence[str],
    series: Mapping[str, Values],
    *,
    x_label: str = "",
    y_label: str = "",
    log: bool = False,
    caption: str = "",
) -> Plot:
    """A line for each named series, which has a value for each of `x`: numbers, or categories."""
    places = [each if isinstance(each, int | float) else index for index, each in enumerate(x)]
    with _drawing(3.8) as (axes, svg):
        for index, values in enumerate(series.values()):
            axes.plot(places, _with_gaps(values, log), color=_colour(index), marker=_marker(index))
        axes.set_xticks(places, [_label(e) if isinstance(e, str) else _number(e) for e in x])
        axes.set(xlabel=_label(x_label), ylabel=_label(y_label))
        axes.grid()
        _scale(axes.yaxis, log, [value for values in series.values() for value in values])
        if not log:
            axes.set_ylim(bottom=min(0, axes.dataLim.ymin))
        _legend(axes, axes.lines, list(series))
    return Plot(svg.getvalue(), caption)


def bar_plot(
    categories: Sequence[str],
    series: Mapping[str, Values],
    *,
    label: str = "",
    log: bool = False,
    caption: str = "",
) -> Plot:
    """Horizontal bars, each with its value: a group for each category, a bar for each series."""
    thickness = 0.8 / max(len(series), 1)
    with _drawing(0.8 + len(categories) * (0.1 + 0.18 * len(series))) as (axes, svg):
        for index, values in enumerate(series.values()):
            lengths = _with_gaps(values, log)
            places = [place - 0.4 + (index + 0.5) * thickness for place in range(len(categories))]
            bars = axes.barh(places, lengths, thickness, color=_colour(index))
            axes.bar_label(bars, [_number(each) for each in lengths], padding=3)
        axes.set_yticks(range(len(categories)), [_label(each) for each in categories])
        axes.set(xlabel=_label(label), ylim=(len(categories) - 0.4, -0.6), xmargin=0.1)
        axes.grid(axis="x")
        _scale(axes.xaxis, log, [value for values in series.values() for value in values])
        if len(series) > 1:
            _legend(axes, axes.containers, list(series))
    return Plot(svg.getvalue(), caption)


def scatter_plot(
    series: Mapping[str, Sequence[tuple[float, float]]],
    *,
    x_label: str = "",
    y_label: str = "",
    log: bool = False,
    caption: str = "",
) -> Plot:
    """Each named series' points, with earlier series on top. `log` applies to the y axis."""
    with _drawing(3.8) as (axes, svg):
        for index, points in enumerate(series.values()):
            x, y = [x for x, _ in points], _with_gaps([y for _, y in points], log)
            style = {"color": _colour(index), "marker": _marker(index), "linestyle": "none"}
            axes.plot(x, y, zorder=2 + len(series) - index)[0].set(**style)
        axes.set(xlabel=_label(x_label), ylabel=_label(y_label))
        axes.grid()
        _scale(axes.yaxis, log, [y for points in series.values() for _, y in points])
        _legend(axes, axes.lines, list(series))
    return Plot(svg.getvalue(), caption)


def ratio_map(
    rows: Sequence[str], columns: Sequence[str], ratios: Sequence[Values], *, caption: str = ""
) -> Plot:
    """A grid of ratios from 1 up, darker where larger. A missing one is grey, with a dash."""
    cells = [_with_gaps(row, log=True) for row in ratios]
    known = [ratio for row in cells for ratio in row if not math.isnan(ratio)]
    darkest = max([*known, 4])
    width = min(2.2 + 0.55 * len(columns), 3 * _WIDTH)
    with _drawing(0.9 + 0.2 * len(rows), width) as (axes, svg):
        colours = matplotlib.colormaps["YlOrRd"].with_extremes(bad="#c9ced6")
        axes.pcolormesh(
            cells, norm=LogNorm(1, darkest), cmap=colours, edgecolors="white", linewidth=0.5
        )
        for y, row in enumerate(cells):
            for x, ratio in enumerate(row):
                text = "–" if math.isnan(ratio) else f"{ratio:.{int(ratio < 10)}f}"
                ink = "white" if ratio > darkest**0.6 else "black"
                axes.text(x + 0.5, y + 0.5, text, color=ink, size=8, in_layout=False,
                          ha="center", va="center_baseline")  # fmt: skip
        axes.set_yticks([y + 0.5 for y in range(len(rows))], [_label(each) for each in rows])
        axes.xaxis.tick_top()
        tilt = 40 if any(len(each) > 5 for each in columns) else 0
        axes.set_xticks([x + 0.5 for x in range(len(columns))], [_label(e) for e in columns],
                        rotation=tilt, ha="left" if tilt else "center")  # fmt: skip
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return Plot(svg.getvalue(), caption)


@contextmanager
def _drawing(height: float, width: float = _WIDTH) -> Iterator[tuple[Axes, io.StringIO]]:
    """Axes to draw on, and the buffer that holds their SVG once the body ends."""
    with _DRAWING, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser brings its own fonts
        figure, svg = Figure((width, height)), io.StringIO()
        yield figure.add_axes((0, 0, 0.8, 0.85)), svg
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata=unsigned)


def _scale(axis: Axis, log: bool, values: Values) -> None:
    known = [each for each in _with_gaps(values, log) if not math.isnan(each)]
    if log and known:
        axis.axes.set(**{"xscale" if axis is axis.axes.xaxis else "yscale": "log"})
        span = max(known) / min(known)
        steps = (1,) if span > 300 else (1, 2, 5) if span > 5 else (1, 1.5, 2, 3, 5, 7)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _number(value)))


def _legend(
    axes: Axes, handles: Iterable[Artist | tuple[Artist, ...]], names: Sequence[str]
) -> None:
    if names:
        labels = [_label(name) for name in names]
        axes.legend(list(handles), labels, loc="upper left", bbox_to_anchor=(1.01, 1))


def _with_gaps(values: Values, log: bool) -> list[float]:
    """NaN in place of what the axis cannot show."""
    return [
        math.nan if each is None or not math.isfinite(each) or (log and each <= 0) else each
        for each in values
    ]


def _number(value: float) -> str:
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _label(text: str) -> str:
    text = shown(text)
    return text[:_LABEL_CHARACTERS] + "…" * (len(text) > _LABEL_CHARACTERS)


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]
