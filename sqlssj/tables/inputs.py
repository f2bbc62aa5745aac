"""How a user names a table, and overrides what would be guessed about it."""

from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, Literal

# A path, glob or folder; a list of those; an `Input`; or a Polars, pandas, Arrow or DuckDB table.
Source = str | PathLike[str] | Any


@dataclass(frozen=True)
class Input:
    """A table's path, with any of the facts that are otherwise guessed."""

    source: Source
    _: KW_ONLY
    format: str | None = None  # csv, tsv, parquet, orc, avro, jsonl, xlsx or lines
    encoding: str | None = None
    separator: str | None = None  # one character, "tab", "space" or "none"
    quote: str | None = None  # one character or "none"
    escape: str | None = None  # what precedes a quote inside quotes
    header: int | Literal["none"] | None = None  # the header's row, counted from 1
    sheet: str | None = None
    decimal: str | None = None  # "." or ","
    date_format: str | None = None  # as for strptime, without the time of day
    null: str | None = None  # a text that means NULL, beside the empty field


def as_input(source: Source) -> Input:
    return source if isinstance(source, Input) else Input(source)
