"""Turns DuckDB's exceptions into ours."""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import duckdb

from sqlssj.errors import InputError, ResourceError, SqlssjError, UsageError

_BAD_QUERY = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)
_NO_ROOM = re.compile(r"No space left|Could not write|File too large|quota exceeded")
_MAKE_ROOM = "Free some disk, or set TMPDIR to a larger one."


@contextmanager
def translated() -> Iterator[None]:
    """Within this, DuckDB fails with a `SqlssjError`, and Ctrl-C is a `KeyboardInterrupt`."""
    try:
        yield
    except duckdb.Error as error:
        raise _ours(error) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    except OSError as error:
        if not _NO_ROOM.search(str(error)):
            raise
        raise ResourceError(f"{error.strerror or error}. {_MAKE_ROOM}") from error


@contextmanager
def stoppable(interrupt: Callable[[], None]) -> Iterator[None]:
    """Within this, a signal whose handler raises also calls `interrupt`.

    DuckDB notices the signal, but then waits for its running tasks, which may take hours.
    """
    raised: list[BaseException] = []
    handlers: dict[int, Callable[[int, FrameType | None], Any]] = {}

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as stop:
            raised.append(stop)
            interrupt()
            raise

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(handler := signal.getsignal(number)):
                handlers[number] = handler
                signal.signal(number, handle)
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        if raised:  # DuckDB replaces it with an error of its own
            raise raised[0] from None


def _ours(error: duckdb.Error) -> SqlssjError:
    message = re.sub(r"^[\w ]+ Error: ", "", str(error)).strip()
    if isinstance(error, duckdb.OutOfMemoryException) or str(error).startswith("Out of Memory"):
        return ResourceError(f"Out of memory: {message.splitlines()[0]}. Raise --memory.")
    if str(error).startswith("IO Error") and _NO_ROOM.search(message):
        return ResourceError(f"{message}. {_MAKE_ROOM}")
    if isinstance(error, _BAD_QUERY):
        return UsageError(message)
    return InputError(_csv_fault(message) or message)


def _csv_fault(message: str) -> str | None:
    """DuckDB's report on a CSV line, less its advice about options that we do not expose."""
    file = re.search(r"^\s*file = (.*)$", message, re.MULTILINE)
    if file is None:
        return None
    line = re.match(r"CSV Error on Line: (\d+)", message)
    name = re.sub(r".*/sqlssj-\w+/tmp\w+/", "", file[1])  # a converted copy keeps the file's name
    place = f"{name}, line {line[1]}" if line else name
    if fields := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        found = "more" if int(fields[2]) > int(fields[1]) else fields[2]
        return (
            f"{place}: the table has {fields[1]} columns but this row has {found}. Quote the value "
            "that holds a separator or remove the row; if the layout was guessed wrong, "
            "set --read separator=... or --read header=ROW."
        )
    if "Invalid unicode" in message:
        return f"{place}: the text is not UTF-8. Name its encoding, as in --read encoding=cp1252."
    if "unterminated quote" in message:
        return f"{place}: a quote is not closed. If quotes are plain text, use --read quote=none."
    if "Maximum line size" in message:
        return f"{place}: the row is over the limit of 16 MB. Check for a quote that is not closed."
    return f"{place}: not valid CSV. Check its quotes, and that all its lines end alike."
