from html.parser import HTMLParser

import pytest

from sqlssj.errors import UsageError
from sqlssj.report import Figure, Figures, Grid, Page, Plot, Section, Text
from sqlssj.report.page import percent

MARKUP = "<script>alert('&')</script><img src=x> {{ 7 * 7 }}"


class Parsed(HTMLParser):
    def __init__(self, *blocks, title="Title"):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(Page(title, [Section(title, blocks)], subtitle=title).html())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data)


def test_markup_in_any_text_stays_text():
    page = Parsed(
        Text(MARKUP),
        Text(MARKUP, code=True),
        Figures([Figure(MARKUP, MARKUP)]),
        Grid([MARKUP], [[MARKUP]], caption=MARKUP),
        Plot("<svg></svg>", caption=MARKUP),
        title=MARKUP,
    )
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert page.texts.count(MARKUP) == 12


def test_cells_show_what_a_browser_would_hide():
    texts = Parsed(Grid(["a"], [[None], [""], ["x\ty\u200b"], [1234567], ["z" * 900]])).texts
    assert {"NULL", "empty", "x\\ty\\u200b", "1,234,567", "z" * 500 + "…"} <= set(texts)


def test_a_plot_is_drawn_inline_without_its_prologue():
    plot = Plot('<?xml version="1.0"?>\n<svg><circle r="1"/></svg>')
    assert "circle" in Parsed(plot).tags
    assert "<?xml" not in Page("", [Section("", [plot])]).html()


def test_a_share_is_a_bar_and_a_percentage():
    html = Page("", [Section("", [Grid(["share"], [[0.25]], bars=["share"])])]).html()
    assert 'width: 25.0%"></span></span>25%' in html


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1e-9, "<0.01%"), (0.92, "92%"), (1 - 1e-9, ">99.99%"), (1, "100%")],
)
def test_a_percentage_never_rounds_to_all_or_none(share, text):
    assert percent(share) == text


def test_a_page_is_written_as_utf8(tmp_path):
    page = Page("Größe 表", [])
    page.write(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == page.html()
    with pytest.raises(UsageError, match="does not exist"):
        page.write(tmp_path / "absent" / "page.html")
