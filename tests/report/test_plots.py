from xml.etree import ElementTree

import matplotlib
import pytest

from sqlssj.report.plots import bar_plot, line_plot, ratio_map, scatter_plot

AWKWARD = "_<script>&$x^$ 東京"


def texts(plot):
    return [each.text for each in ElementTree.fromstring(plot.element).findall(".//{*}text")]


@pytest.mark.parametrize(
    "draw",
    [
        lambda label: line_plot([0.5, 0.9], {label: [1, 20]}, log=True),
        lambda label: line_plot([label, "b"], {"a": [1, None]}),
        lambda label: bar_plot(["a"], {label: [1], "b": [None]}, log=True),
        lambda label: scatter_plot({label: [(1, 2)], "none": []}),
        lambda label: ratio_map([label], ["q1", "q2"], [[1.0, None]]),
    ],
)
def test_labels_stay_text(draw):
    assert AWKWARD in texts(draw(AWKWARD))


def test_a_missing_value_breaks_the_line():
    def strokes(values):
        drawing = ElementTree.fromstring(line_plot(range(5), {"a": values}).element)
        paths = [each for each in drawing.findall(".//{*}path") if each.get("clip-path")]
        return [each.get("d").count("M") for each in paths if "#0072b2" in each.get("style")]

    assert strokes([1, 2, 3, 2, 1]) == [1]
    assert strokes([1, 2, None, 2, 1]) == [2]


def test_a_log_axis_with_nothing_to_show_is_still_drawn():
    assert "a" in texts(line_plot([1, 2], {"a": [None, 0]}, log=True))


def test_bars_carry_their_values():
    assert {"1,234", "0.25"} <= set(texts(bar_plot(["a", "b"], {"s": [1234, 0.25]})))


def test_the_callers_style_is_neither_used_nor_changed():
    plain = bar_plot(["a"], {"s": [1]})
    with matplotlib.rc_context({"font.size": 30, "svg.fonttype": "path"}):
        assert bar_plot(["a"], {"s": [1]}) == plain
        assert matplotlib.rcParams["font.size"] == 30
