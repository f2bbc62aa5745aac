"""What the outcomes of all checks share."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any

from sqlssj.errors import UsageError
from sqlssj.report import Page

MOST_EXAMPLES = 1000


class Verdict(ABC):
    """Whether a check passed, and its figures."""

    @property
    @abstractmethod
    def passed(self) -> bool: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @abstractmethod
    def page(self) -> Page:
        """The summary, for a terminal or a browser."""

    def report(self, path: str | PathLike[str]) -> None:
        """Writes the summary as one self-contained HTML page."""
        self.page().write(path)

    def __bool__(self) -> bool:
        return self.passed


def first_of(shown: int, count: int) -> str:
    """A caption for rows of which only some are shown."""
    return f"{shown:,} of {count:,}" if shown < count else ""


def check_examples(examples: int) -> None:
    if not 0 <= examples <= MOST_EXAMPLES:
        raise UsageError(f"--examples must be from 0 to {MOST_EXAMPLES}, not {examples}.")


def check_fraction(min_fraction: float) -> None:
    if not 0 <= min_fraction <= 1:
        raise UsageError(f"--min-fraction must be from 0 to 1, such as 0.99, not {min_fraction}.")
