"""A round joins probes to candidates on their keys, and keeps the probes that find no match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Self

from sqlssj.checks.clauses import all_of, fetch, select
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, WHOLE, Need, Step, by_key

FEW_COMPARISONS = 100_000
FEW_COMPARISONS_A_ROW = 8


@dataclass(frozen=True)
class Sizes:
    """The groups that the keys make."""

    groups: int
    probes: int
    candidates: int
    most_probes: int
    most_candidates: int
    comparisons: int  # to test every pair within every group

    @property
    def few(self) -> bool:
        rows = self.probes + self.candidates
        return self.comparisons <= max(FEW_COMPARISONS, FEW_COMPARISONS_A_ROW * rows)

    def __str__(self) -> str:
        return (
            f"{self.groups:,} groups; the largest have {self.most_probes:,} source and "
            f"{self.most_candidates:,} target rows; {self.comparisons:,} pairs within groups"
        )


class Steps:
    """Issues a run's steps under numbered names."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._numbers = count(1)

    def issue(
        self, stem: str, query: str, needs: dict[str, Need], about: str = "", view: bool = False
    ) -> str:
        name = f"{stem}_{next(self._numbers)}"
        self.run.issue(Step(name, query, needs, about, view))
        return name

    def map(self, stem: str, table: str, query: str, about: str = "", view: bool = True) -> str:
        return self.issue(stem, query, {table: ANYHOW}, about, view)

    def partials(self, table: str, aggregates: Sequence[str], only: str) -> list[tuple[Any, ...]]:
        """These aggregates over the rows that pass `only`: a row for each task."""
        items = {f"figure_{number}": sql for number, sql in enumerate(aggregates)}
        query = select(items, f"FROM {table}", f"WHERE {only}")
        return fetch(self.run, Step("figures", query, {table: ANYHOW}))


@dataclass(frozen=True)
class Round:
    steps: Steps
    probes: str
    candidates: str
    keys: Sequence[tuple[str, str]]  # a column of the probes and one of the candidates

    def unmatched(self, test: Sequence[str], about: str) -> Self:
        """The round that is left once probes with a candidate that passes `test` are dropped."""
        join = f"ANTI JOIN {self.candidates}\n    ON {self.on(test)}"
        return self.keep(f"SELECT {self.probes}.*\nFROM {self.probes}\n{join}", about)

    def keep(self, query: str, about: str) -> Self:
        return replace(self, probes=self.steps.issue("unmatched", query, self.needs(), about))

    def on(self, test: Sequence[str]) -> str:
        return all_of([*(f"{own} IS NOT DISTINCT FROM {other}" for own, other in self.keys), *test])

    def needs(self) -> dict[str, Need]:
        if not self.keys:
            return {self.probes: ANYHOW, self.candidates: WHOLE}
        own, other = zip(*self.keys, strict=True)
        return {self.probes: by_key(*own), self.candidates: by_key(*other)}

    def with_candidates(self, stem: str, query: str, about: str, view: bool = False) -> Self:
        return replace(self, candidates=self.steps.map(stem, self.candidates, query, about, view))

    def distinct(self) -> Self:
        query = f"SELECT DISTINCT * FROM {self.candidates}"
        return self.with_candidates("distinct_candidates", query, "One copy of each is enough.")

    def largest_group(self) -> int:
        """The most candidates that share a key, which is cheaper to learn than all the sizes."""
        return self._sizes({"candidates": 1}).most_candidates

    def sizes(self) -> Sizes:
        return self._sizes({"probes": 0, "candidates": 1})

    def _sizes(self, places: dict[str, int]) -> Sizes:
        keys = [f"key_{number}" for number in range(len(self.keys) or 1)]
        early = self.steps.run.distributed or not self.keys  # each task first counts its own rows
        steps = []
        for role, place in places.items():
            table = getattr(self, role)
            items = dict(zip(keys, [pair[place] for pair in self.keys] or ["true"], strict=True))
            items |= {"probes": "0", "candidates": "0", role: "count(*)" if early else "1"}
            query = select(items, f"FROM {table}", "GROUP BY ALL" * early)
            steps.append(Step(f"counted_{role}", query, {table: ANYHOW}))
        rows = " UNION ALL ".join(f"FROM {step.name}" for step in steps)
        sums = {
            each: f"sum({each})::BIGINT" if each in places else "0"
            for each in ("probes", "candidates")
        }
        groups = select(sums, f"FROM ({rows})", f"GROUP BY {', '.join(keys)}")
        figures = {
            "groups": "count(*)",
            "all_probes": "sum(probes)::BIGINT",
            "all_candidates": "sum(candidates)::BIGINT",
            "most_probes": "max(probes)",
            "most_candidates": "max(candidates)",
            "comparisons": "sum(probes::DOUBLE * candidates)",
        }
        needs: dict[str, Need] = {step.name: by_key(*keys) for step in steps}
        last = Step("group_sizes", select(figures, f"FROM ({groups})"), needs)
        tasks = zip(*fetch(self.steps.run, *steps, last), strict=True)
        columns = {
            name: [int(n or 0) for n in each] for name, each in zip(figures, tasks, strict=True)
        }
        return Sizes(
            *(max(n) if name.startswith("most") else sum(n) for name, n in columns.items())
        )
