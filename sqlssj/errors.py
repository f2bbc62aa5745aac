"""Every error that sqlssj raises on purpose. A message names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_NAMES_LISTED = 20


class SqlssjError(Exception):
    """The root of all sqlssj errors. The CLI prints the message and exits with 2."""


class UsageError(SqlssjError):
    """An option, rule or query is wrong."""


class InputError(SqlssjError):
    """A file or table is missing, damaged or ambiguous."""


class ResourceError(SqlssjError):
    """The job ran out of memory or disk, or its output cannot be written."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that helps someone who wrote `name` to pick one of `known`."""
    names = list(known)
    by_folded = {each.casefold(): each for each in names}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    more = ", ..." if len(names) > MOST_NAMES_LISTED else "."
    return f"Choose from: {', '.join(names[:MOST_NAMES_LISTED])}{more}"
