"""A budget for the time that a run spends executing."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sqlssj.errors import ResourceError, UsageError

_REPEAT_SECONDS = 0.02


class TimeLimitError(ResourceError):
    """The run used up its `time_limit`."""


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        if not seconds > 0:
            raise UsageError(f"The time limit must be above 0 seconds, not {seconds}.")
        self._seconds = seconds
        self._left = min(seconds, threading.TIMEOUT_MAX)

    @contextmanager
    def spending(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Runs the body, and calls `interrupt` once the time is up."""
        failure = TimeLimitError(f"Stopped at the time limit of {self._seconds:g} s.")
        if self._left <= 0:
            raise failure
        done, start = threading.Event(), time.perf_counter()

        def watch() -> None:
            wait = self._left
            while not done.wait(wait):
                interrupt()  # it is lost if it falls between two statements
                wait = _REPEAT_SECONDS

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        except Exception as error:
            if time.perf_counter() - start >= self._left:
                raise failure from error
            raise
        finally:
            done.set()
            watcher.join()
            self._left -= time.perf_counter() - start
