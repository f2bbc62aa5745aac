"""What a diff found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from sqlssj.checks.clauses import fetch
from sqlssj.checks.columns import Alignment
from sqlssj.checks.diff import findings
from sqlssj.checks.diff.keys import KeyCounts
from sqlssj.checks.diff.layout import Layout
from sqlssj.checks.outcome import Verdict, first_of
from sqlssj.checks.setting import SIDES
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.report import Block, Figure, Figures, Grid, Page, Section, Text

Key = dict[str, str | None]


@dataclass(frozen=True)
class Example:
    """A value that differs, as text."""

    key: Key
    source: str | None
    target: str | None


@dataclass(frozen=True)
class Schema:
    only_in_source: list[str]
    only_in_target: list[str]
    types: dict[str, tuple[str, str]]  # the source's and the target's, where they differ


class Diff(Result, Verdict):
    """True if the tables are identical. As a `Result`, it holds the rows that differ."""

    def __init__(
        self,
        run: Run,
        labels: tuple[str, str],
        alignment: Alignment,
        layout: Layout,
        key_counts: Sequence[KeyCounts],
        *,
        pairing: str,
        examples: int,
    ) -> None:
        super().__init__(run, findings.differing_rows(layout))
        self._labels, self._layout, self._most_examples = labels, layout, examples
        self._pairing = pairing
        self._key_names = [each.column.name for each in layout.keys]
        self.key = [] if pairing == "whole rows" else self._key_names
        self.source_rows, self.target_rows = (each.rows for each in key_counts)
        self.repeated_keys = {
            side: each.repeated_keys for side, each in zip(SIDES, key_counts, strict=True)
        }
        types = {
            column.name: (column.source.stored_type, column.target.stored_type)
            for column in (each.column for each in (*layout.keys, *layout.values))
            if column.source.stored_type != column.target.stored_type
            and not any(
                each.blank or each.name in each.table.untyped
                for each in (column.source, column.target)
            )
        }
        self.schema = Schema(alignment.only_in_source, alignment.only_in_target, types)

    @property
    def same(self) -> int:
        return self._counts[0]

    @property
    def changed(self) -> int:
        return self._counts[1]

    @property
    def missing(self) -> int:
        """Source rows that the target lacks."""
        return self._counts[2]

    @property
    def extra(self) -> int:
        """Target rows that the source lacks."""
        return self._counts[3]

    @property
    def columns(self) -> dict[str, int]:
        """The number of mismatches in each compared column outside the key."""
        names = [each.column.name for each in self._layout.values]
        return dict(zip(names, self._counts[4:], strict=True))

    @property
    def examples(self) -> dict[str, list[Example]]:
        """The first mismatches, by key, of each column that has any."""
        return {
            each.column.name: self._examples[each.differs]
            for each in self._layout.values
            if each.differs in self._examples
        }

    @property
    def passed(self) -> bool:
        one_sided = self.schema.only_in_source or self.schema.only_in_target
        return not (self.changed or self.missing or self.extra or one_sided)

    identical = passed

    @property
    def sql(self) -> str:
        """A standalone script that prints the counts in the stock `duckdb` shell."""
        return Result(self._run, *findings.counts(self._layout)).sql

    def to_dict(self) -> dict[str, Any]:
        return {
            "identical": self.passed,
            "same": self.same,
            "changed": self.changed,
            "missing": self.missing,
            "extra": self.extra,
            "columns": self.columns,
            "key": self.key,
            "source_rows": self.source_rows,
            "target_rows": self.target_rows,
            "repeated_keys": self.repeated_keys,
            "schema": asdict(self.schema),
            "examples": {name: list(map(asdict, each)) for name, each in self.examples.items()},
        }

    def page(self) -> Page:
        figures = [Figure("Same", self.same)] + [
            Figure(status.title(), count, "bad" if count else "plain")
            for status, count in zip(findings.STATUSES, self._counts[1:4], strict=True)
        ]
        verdict = Text("The tables differ.", tone="bad")
        if self.passed:
            verdict = Text("The tables are identical.", tone="good")
        sections = [
            Section("", [verdict, Figures(figures), *map(Text, self._notes())]),
            Section("Schema differences", self._schema_blocks()),
            Section("Changed columns", self._column_blocks()),
            Section("Missing from the target", self._row_blocks("missing", self.missing)),
            Section("Extra in the target", self._row_blocks("extra", self.extra)),
        ]
        source, target = self._labels
        return Page(
            "Table diff",
            [each for each in sections if each.blocks],
            f"{source} ({self.source_rows:,} rows) against {target} ({self.target_rows:,} rows)",
        )

    def __repr__(self) -> str:
        return (
            f"<sqlssj.Diff same={self.same} changed={self.changed} missing={self.missing} "
            f"extra={self.extra} identical={self.passed}>"
        )

    @cached_property
    def _counts(self) -> tuple[int, ...]:
        return fetch(self._run, *findings.counts(self._layout, self.source_rows))[0]

    @cached_property
    def _examples(self) -> dict[str, list[Example]]:
        found = defaultdict(list)
        if any(self._counts[1:]) and self._most_examples:
            columns = self.columns
            fields = [each for each in self._layout.values if columns[each.column.name]]
            steps = findings.examples(self._layout, fields, self._most_examples)
            for subject, key, source, target in fetch(self._run, *steps):
                named = dict(zip(self._key_names, key, strict=True))
                found[subject].append(Example(named, source, target))
        return dict(found)

    def _notes(self) -> list[str]:
        if not self.key:
            return ["Whole rows were compared. To see which columns changed, name a --key."]
        found = " (found automatically; set it with --key)" * (self._pairing == "found")
        notes = [f"Key: {', '.join(self.key)}{found}"]
        if any(self.repeated_keys.values()):
            counts = " and ".join(f"{n:,} in the {side}" for side, n in self.repeated_keys.items())
            notes.append(f"The key repeats: {counts}. Every copy of a row counts.")
        return notes

    def _schema_blocks(self) -> list[Block]:
        rows = [(name, "only in the source") for name in self.schema.only_in_source]
        rows += [(name, "only in the target") for name in self.schema.only_in_target]
        rows += [
            (name, f"{source} in the source, {target} in the target")
            for name, (source, target) in self.schema.types.items()
        ]
        return [Grid(["column", "difference"], rows)] if rows else []

    def _column_blocks(self) -> list[Block]:
        paired = self.same + self.changed
        ranked = sorted(self.columns.items(), key=lambda column: -column[1])
        rows = [(name, count, count / paired) for name, count in ranked if count]
        if not rows:
            return []
        names = ["column", "mismatches", "share of paired rows"]
        blocks: list[Block] = [Grid(names, rows, numeric=names[1:2], bars=names[2:])]
        examples = self.examples
        shown = [
            (name, *each.key.values(), each.source, each.target)
            for name, _, _ in rows
            for each in examples.get(name, ())
        ]
        if shown:
            blocks.append(Grid(["column", *self._key_names, *SIDES], shown, "Examples"))
        return blocks

    def _row_blocks(self, status: str, count: int) -> list[Block]:
        rows = [list(each.key.values()) for each in self._examples.get(status, ())]
        if not rows or not self._key_names:
            return []
        return [Grid(self._key_names, rows, first_of(len(rows), count))]
