"""The scalar functions that DuckDB lacks. A query that calls one cannot run in the stock shell."""

import hashlib
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import duckdb
from duckdb.func import FunctionNullHandling

from sqlssj.errors import UsageError

_MOST_SECONDS = 10
# Back-references, subtraction of classes and Unicode blocks.
_BEYOND_RE2 = re.compile(r"\\[1-9]|\\[pP]\{Is|\[(?:\\.|[^\]\\])+-\[|(\\.)")


def beyond_re2(pattern: str) -> bool:
    return any(found[1] is None for found in _BEYOND_RE2.finditer(pattern))


@lru_cache
def _compiled(pattern: str) -> Any:
    import regex

    blocks = re.sub(r"(\\[pP]\{)Is", r"\1In", pattern)
    subtractions = re.sub(
        r"(\[(?:\\.|[^\]\\])+)-\[|\\.", lambda m: f"{m[1]}--[" if m[1] else m[0], blocks
    )
    try:
        return regex.compile(subtractions, regex.VERSION1)
    except regex.error:
        return None


def _bounded(search: Callable[[], Any]) -> Any:
    try:
        return search()
    except TimeoutError:
        raise UsageError(
            f"A regular expression ran for over {_MOST_SECONDS} s on one value. Simplify it."
        ) from None


def _matches(text: str | None, pattern: str | None) -> bool | None:
    if text is None or pattern is None or not (compiled := _compiled(pattern)):
        return None
    return _bounded(lambda: compiled.search(text, timeout=_MOST_SECONDS)) is not None


def _replace(text: str | None, pattern: str | None, replacement: str | None) -> str | None:
    if text is None or pattern is None or replacement is None:
        return None
    if not (compiled := _compiled(pattern)):
        return None

    def expanded(match: Any) -> str:
        groups = [match[0], *match.groups(""), *[""] * 9]
        return re.sub(
            r"\\(.)", lambda m: groups[int(m[1])] if m[1].isdigit() else m[1], replacement
        )

    return str(_bounded(lambda: compiled.sub(expanded, text, timeout=_MOST_SECONDS)))


def _digest(algorithm: str) -> Callable[[str | None], str | None]:
    return lambda text: None if text is None else hashlib.new(algorithm, text.encode()).hexdigest()


# Each has a function, a number of text arguments and a result type.
PYTHON_FUNCTIONS: dict[str, tuple[Callable[..., object], int, str]] = {
    "python_sha384": (_digest("sha384"), 1, "VARCHAR"),
    "python_sha512": (_digest("sha512"), 1, "VARCHAR"),
    "python_regexp_matches": (_matches, 2, "BOOLEAN"),
    "python_regexp_replace": (_replace, 3, "VARCHAR"),
}


def register(names: Iterable[str], con: duckdb.DuckDBPyConnection) -> None:
    for name in names:
        function, arity, result = PYTHON_FUNCTIONS[name]
        nulls = FunctionNullHandling.SPECIAL
        con.create_function(name, function, ["VARCHAR"] * arity, result, null_handling=nulls)
