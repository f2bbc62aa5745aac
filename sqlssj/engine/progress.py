"""A line on stderr that says what a long run is doing."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def showing(describe: Callable[[], str], started: float) -> Iterator[None]:
    """Shows `describe()` and the time since `started` while the body runs, then clears it.

    DuckDB's own percentage stays at zero on skewed joins, so none is shown.
    """
    done = threading.Event()

    def redraw() -> None:
        drawn = False
        while not done.wait(0.1):
            elapsed = time.perf_counter() - started
            if elapsed >= QUIET_SECONDS:
                print(f"{_CLEAR_LINE}{describe()}  {elapsed:.0f} s", end="", file=sys.stderr)
                sys.stderr.flush()
                drawn = True
        if drawn:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)

    painter = threading.Thread(target=redraw, daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()
