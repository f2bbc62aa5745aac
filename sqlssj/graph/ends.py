"""Tells which columns of an edge table hold the sources and the targets."""

import re
from itertools import product

from sqlssj.errors import UsageError
from sqlssj.tables.table import Table

OPTIONS = "--source-column and --target-column"

_WORDS = [
    *product(["source", "src", "from", "origin"], ["target", "destination", "dest", "dst", "to"]),
    ("src", "tgt"), ("head", "tail"), ("subject", "object"), ("u", "v"),
]  # fmt: skip
_FORMS = ["{}id", "{}node", "{}nodeid", "{}vertex", "{}name", "id{}", "node{}", "vertex{}"]
# Alone, `start` and `end` are more often times than vertices.
_USUAL_NAMES = _WORDS + [
    (form.format(source), form.format(target))
    for form, (source, target) in product(_FORMS, [*_WORDS, ("start", "end"), ("1", "2")])
]
_FRAME_INDEX = ("", "column1", "unnamed0")
_ROW_ID = ("id", "index", "edge", "edgeid", "row", "rowid")


def end_columns(
    table: Table, source: str | None, target: str | None, weight: str | None
) -> tuple[list[str], bool]:
    """The two columns, and whether only their places tell so."""
    ends = [name and table.column(name) for name in (source, target)]
    taken = [*ends, weight and table.column(weight)]
    free = [name for name in table.columns if name not in taken]
    by_word = {_word(name): name for name in reversed([*table.columns])}
    usual = next((pair for pair in _USUAL_NAMES if by_word.keys() >= set(pair)), ())
    for role, word in enumerate(usual):
        if ends[role] is None and by_word[word] in free:
            ends[role] = by_word[word]
            free.remove(by_word[word])
    if len(free) < ends.count(None):
        raise UsageError(
            f"{table.label} needs a column of sources and one of targets, and has only "
            f"{', '.join(map(repr, table.columns))}. If they run together, use --read separator=..."
        )
    guessed = not any(ends)
    if guessed and len(free) > 2:
        if _word(free[0]) in _FRAME_INDEX and free[1] != "column2":
            del free[0]
        elif _word(free[0]) in _ROW_ID:
            raise UsageError(
                f"{table.label}: column {free[0]!r} could number the edges or be their source. "
                f"Name the ends with {OPTIONS}."
            )
    return [name or free.pop(0) for name in ends], guessed


def _word(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
