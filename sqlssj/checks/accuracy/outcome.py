"""What an accuracy check found."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

from sqlssj.checks.accuracy.misses import FIGURES, Misses
from sqlssj.checks.accuracy.terms import Term
from sqlssj.checks.clauses import fetch
from sqlssj.checks.columns import unused_name
from sqlssj.checks.outcome import Verdict, first_of
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.report import Block, Figure, Figures, Grid, Page, Section, Text
from sqlssj.report.page import percent

MOST_GROUPS_SHOWN = 50


class Accuracy(Result, Verdict):
    """True if the check passed. As a `Result`, it holds the source rows that have no match."""

    def __init__(
        self,
        run: Run,
        labels: tuple[str, str],
        misses: Misses,
        groups: Mapping[str, Term],
        *,
        rule: str | None,
        missing_columns: Sequence[str],
        min_fraction: float,
        examples: int,
    ) -> None:
        super().__init__(run, *misses.rows())
        self._labels, self._counting_steps = labels, misses.counts(groups)
        self._by = [unused_name(name, FIGURES) for name in groups]
        self._most_examples = examples
        self.rule, self.min_fraction = rule, min_fraction
        self.missing_columns = list(missing_columns)  # those of the source that the target lacks

    @property
    def total(self) -> int:
        return sum(row["total"] for row in self._counts)

    @property
    def miss(self) -> int:
        return sum(row["miss"] for row in self._counts)

    @property
    def matched(self) -> int:
        return self.total - self.miss

    @property
    def matched_fraction(self) -> float:
        return self.matched / self.total if self.total else 1.0

    @property
    def groups(self) -> list[dict[str, Any]]:
        """The `by` columns and the four figures for each group, the least accurate first."""
        return self._counts if self._by else []

    @property
    def passed(self) -> bool:
        return reaches(self.matched, self.total, self.min_fraction) and not self.missing_columns

    @property
    def sql(self) -> str:
        """A standalone script that prints the figures in the stock `duckdb` shell."""
        return Result(self._run, *self._counting_steps).sql

    def count(self) -> int:
        return self.miss

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIGURES} | {
            "passed": self.passed,
            "min_fraction": self.min_fraction,
            "rule": self.rule,
            "missing_columns": self.missing_columns,
            "groups": self.groups,
        }

    def page(self) -> Page:
        figures = [
            Figure("Total", self.total),
            Figure("Matched", self.matched),
            Figure("Miss", self.miss, "bad" if self.miss else "plain"),
            Figure("Matched fraction", shown_fraction(self.matched_fraction)),
        ]
        rule = Text("Every source column was compared.")
        if self.rule is not None:
            rule = Text(self.rule, code=True)
        sections = [
            Section("", [*self._verdict(), Figures(figures), rule]),
            Section("By group", self._group_blocks()),
            Section("Missed rows", self._row_blocks()),
        ]
        subtitle = " against ".join(self._labels)
        return Page("Accuracy", [each for each in sections if each.blocks], subtitle)

    def __repr__(self) -> str:
        figures = " ".join(f"{name}={getattr(self, name)}" for name in FIGURES)
        return f"<sqlssj.Accuracy {figures} passed={self.passed}>"

    @cached_property
    def _counts(self) -> list[dict[str, Any]]:
        rows = fetch(self._run, *self._counting_steps)
        return [dict(zip([*self._by, *FIGURES], row, strict=True)) for row in rows]

    def _verdict(self) -> list[Text]:
        needed = f"{percent(self.matched_fraction)} of source rows match"
        needed += f", and {self.min_fraction * 100:.10g}% must."
        if self.passed:
            return [Text(f"Passed: {needed}", tone="good")]
        if not self.missing_columns:
            return [Text(f"Failed: {needed}", tone="bad")]
        return [
            Text(f"Failed: the target lacks {', '.join(self.missing_columns)}.", tone="bad"),
            Text("The figures are for the other columns. Use --ignore or --rename to settle it."),
        ]

    def _group_blocks(self) -> list[Block]:
        rows = [list(row.values()) for row in self.groups[:MOST_GROUPS_SHOWN]]
        for row in rows:  # a group's number is a name, and takes no thousands separator
            row[: len(self._by)] = [None if v is None else str(v) for v in row[: len(self._by)]]
        caption = first_of(len(rows), len(self.groups))
        grid = Grid([*self._by, *FIGURES], rows, caption, FIGURES[:3], FIGURES[3:])
        return [grid] if rows else []

    def _row_blocks(self) -> list[Block]:
        if not (self.miss and self._most_examples):
            return []
        columns, rows = self.head(self._most_examples)
        return [Grid([name for name, _ in columns], rows, first_of(len(rows), self.miss))]


def reaches(matched: int, total: int, min_fraction: float) -> bool:
    """Exactly, with 0.92 read as 92/100."""
    return matched >= Fraction(str(min_fraction)) * total


def shown_fraction(fraction: float) -> str:
    """Six digits, or as many as tell it from 1."""
    return f"{fraction:.6g}" if fraction < 0.999999 else f"{fraction:.15g}"
