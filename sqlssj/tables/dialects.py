"""How a delimited file separates and quotes its values."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from sqlssj.errors import UsageError
from sqlssj.tables.inputs import Input

NO_SEPARATOR = "\0"
BLANKS = " "  # as a separator, any run of spaces and tabs
COMMENT_MARKS = ("#", "%")

_SAMPLE_ROWS = 200
_GUESS_LINES = 60
_GUESS_CHARACTERS = 20_000
_SEPARATORS = ",;\t|%^~\x01"
_NAMED_CHARACTERS = {"tab": "\t", "\\t": "\t", "space": BLANKS, "none": ""}
_QUOTED = re.compile(r'(?<!\w)"(?:[^"]|"")*+"')
_NUMBERS = re.compile(r"[-+.\deE\s]+")
_NAMES = re.compile(r"[^,;|\x01]+")
_BLANK_SEPARATED = re.compile(r'"(?:[^"]|"")*+"|[^ \t\r\n]+')
# In Matrix Market, the line after the comments gives the size of the matrix.
_OPENING = re.compile(r"%%MatrixMarket.*\n(?:%.*\n)*.*\n|(?:[#%].*\n)*")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str = '"'


def find_dialect(text: str, options: Input, claims_csv: bool) -> Dialect:
    """The dialect of a file that starts with `text`, where the overrides leave it open."""
    separator = _character(options.separator, "separator")
    if separator is None:
        separator = _separator(re.sub(r"\r\n?", "\n", text), claims_csv)
    separator = separator or NO_SEPARATOR
    # A sample without quotes proves nothing about later rows, so the standard quote stays on.
    quote = _character(options.quote, "quote")
    quote = '"' if quote is None else quote
    if quote == separator:
        raise UsageError(f"The separator and the quote cannot both be {quote!r}.")
    escapes = [_character(options.escape, "escape") or quote]
    if options.escape is None and f"\\{quote}" in text:
        escapes.append("\\")  # as Spark writes
    dialects = [Dialect(separator, quote, quote and escape) for escape in escapes]
    return max(dialects, key=lambda each: len(parse(text, each, strict=True)[0]))


def parse(text: str, dialect: Dialect, strict: bool = False) -> tuple[list[list[str]], list[str]]:
    """The sample's first rows, and the last line of each. If `strict`, up to the first fault."""
    lines = io.StringIO(text[: csv.field_size_limit()], newline="").readlines()
    # DuckDB takes a quote after a space as a quote; `csv` does so only if it drops the space.
    spaced = f"{dialect.separator} {dialect.quote}"
    reader = csv.reader(
        (line.replace(spaced, f"{dialect.separator}{dialect.quote} ") for line in lines),
        delimiter=dialect.separator,
        quotechar=dialect.quote or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        escapechar=dialect.escape if dialect.escape != dialect.quote else None,
        strict=strict,
    )
    rows, last_lines = [], []
    with suppress(csv.Error):
        for row in islice(reader, _SAMPLE_ROWS):
            rows.append(row)
            last_lines.append(lines[reader.line_num - 1])
    return rows, last_lines


def opening_lines(text: str) -> int:
    """The number of comment lines at the start."""
    opening = _OPENING.match(text)
    return opening[0].count("\n") if opening else 0


def single_spaced(lines: Iterable[str], opening: int) -> Iterator[str]:
    """Blank-separated lines with one space between values, and with comments emptied."""
    for number, line in enumerate(lines):
        is_comment = number < opening or line.startswith(("# ", "% "))
        yield "\n" if is_comment else " ".join(_BLANK_SEPARATED.findall(line)) + "\n"


def without_blank_rows(lines: Iterable[str], quote: str) -> Iterator[str]:
    """The lines, with those that hold only spaces emptied unless they are inside a value."""
    quoted = False
    for line in lines:
        yield "\n" if line.isspace() and not quoted else line
        quoted ^= bool(quote) and line.count(quote) % 2 == 1


def _separator(text: str, claims_csv: bool) -> str:
    if declared := re.match(r'"?sep=(.)"?\n', text):
        return declared[1]  # Excel's hint
    body = _OPENING.sub("", text, count=1).strip("\n") or text
    first = islice(io.StringIO(body[:_GUESS_CHARACTERS].replace("\0", "")), _GUESS_LINES)
    lines = [line for line in first if line.strip() and not line.startswith(("# ", "% "))]
    if _is_edge_list(lines, claims_csv):
        return BLANKS
    marks = [mark for mark in _SEPARATORS if all(mark in line for line in lines)] or [*_SEPARATORS]
    if marks in ([","], [";"], ["\t"]):
        return marks[0]
    import clevercsv  # it takes longer to load than a small job to run

    found = lines and clevercsv.Detector().detect("".join(lines), delimiters=marks)
    return str(found.delimiter) if found and found.delimiter in marks else ""


def _is_edge_list(lines: Sequence[str], claims_csv: bool) -> bool:
    """Whether blanks other than single tabs cut each line into equally many numbers or names."""
    value = _NUMBERS if claims_csv else _NAMES
    widths = {len(line.split()) for line in lines}
    tabs = {line.count("\t") for line in lines}
    if len(widths) != 1 or widths == {1} or (len(tabs) == 1 and tabs != {0}):
        return False
    return all(value.fullmatch(_QUOTED.sub("value", line)) for line in lines)


def _character(given: str | None, option: str) -> str | None:
    character = _NAMED_CHARACTERS.get(given or "", given)
    if character is not None and (len(character) > 1 or character in ("\n", "\r")):
        raise UsageError(f"The {option} must be one character, tab, space or none, not {given!r}.")
    return character
