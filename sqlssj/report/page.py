"""A page is a title over sections of blocks. All its text is escaped, and it loads nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.resources import files
from os import PathLike
from typing import Literal

from sqlssj.tables.atomic import replacing

Tone = Literal["plain", "good", "bad"]
MOST_CELL_CHARACTERS = 500


@dataclass(frozen=True)
class Text:
    """A paragraph or, with `code`, preformatted text."""

    text: str
    code: bool = False
    tone: Tone = "plain"


@dataclass(frozen=True)
class Figure:
    label: str
    value: object
    tone: Tone = "plain"


@dataclass(frozen=True)
class Figures:
    """Headline numbers, side by side."""

    figures: Sequence[Figure]


@dataclass(frozen=True)
class Grid:
    """A table. None shows as NULL, and spaces in a value stay visible.

    `numeric` names the columns to align right. `bars` names those that hold a share from 0 to 1,
    which shows as a bar and a percentage.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    numeric: Collection[str] = ()
    bars: Collection[str] = ()


@dataclass(frozen=True)
class Plot:
    """SVG from a plotting library. It goes in as it is, so it must escape the labels itself."""

    svg: str
    caption: str = ""

    @property
    def element(self) -> str:
        """The drawing less any XML prologue, which has no place inside HTML."""
        return self.svg[self.svg.index("<svg") :]


Block = Text | Figures | Grid | Plot


@dataclass(frozen=True)
class Section:
    heading: str  # may be empty
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""

    def html(self) -> str:
        import jinja2

        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        environment.filters |= {"shown": shown, "percent": percent}
        environment.tests["kind"] = lambda block, name: type(block).__name__ == name
        template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        return environment.from_string(template).render(page=self)

    def write(self, path: str | PathLike[str]) -> None:
        """An earlier file stays whole unless the write succeeds."""
        with replacing(path) as draft:
            draft.write_text(self.html(), encoding="utf-8", errors="backslashreplace")


def shown(value: object) -> str:
    """A cell's text, in which a character that a browser would hide is spelt out."""
    if type(value) is int:
        return f"{value:,}"
    text = str(value)
    cut = text[:MOST_CELL_CHARACTERS] + "…" * (len(text) > MOST_CELL_CHARACTERS)
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in cut)


def percent(share: float) -> str:
    """A share as a percentage that is never rounded to all or none."""
    if 0 < share < 0.0001:
        return "<0.01%"
    return ">99.99%" if 0.9999 < share < 1 else f"{round(share * 100, 2):g}%"
