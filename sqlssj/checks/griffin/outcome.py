"""What a Griffin job measured, under Griffin's names."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sqlssj.checks.accuracy.misses import FIGURES, Misses
from sqlssj.checks.accuracy.outcome import reaches, shown_fraction
from sqlssj.checks.clauses import fetch, select
from sqlssj.checks.columns import unused_name
from sqlssj.checks.griffin.definition import Measure
from sqlssj.checks.outcome import Verdict
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import WHOLE, Step
from sqlssj.quoting import identifier
from sqlssj.report import Block, Figure, Figures, Page, Section, Text


class Measured(Result):
    """One measure. Its rows are Griffin's records: the missed rows, or all with a `__status`."""

    def __init__(self, run: Run, measure: Measure, misses: Misses) -> None:
        status = unused_name("__status", misses.source.columns) if measure.rule is None else None
        super().__init__(run, *misses.rows(status))
        self._measure, self._counts = measure, misses.counts({})
        self.name = measure.name

    @cached_property
    def figures(self) -> dict[str, Any]:
        """Under the names that `sqlssj.accuracy` uses."""
        return dict(zip(FIGURES, fetch(self._run, *self._counts)[0], strict=True))

    @property
    def metrics(self) -> dict[str, int | float]:
        return {name: self.figures[figure] for figure, name in self._measure.metrics.items()}

    @property
    def sql(self) -> str:
        """A standalone script that prints the metrics in the stock `duckdb` shell."""
        items = [f"{own} AS {identifier(name)}" for own, name in self._measure.metrics.items()]
        metrics = Step("metrics", select(items, "FROM counts"), {"counts": WHOLE})
        return Result(self._run, *self._counts, metrics).sql


class GriffinJob(Verdict):
    """True unless a measure is below the least fraction that was asked for."""

    def __init__(self, name: str, measures: Sequence[Measured], min_fraction: float) -> None:
        self.name, self.min_fraction = name, min_fraction
        self.measures = {each.name: each for each in measures}

    @property
    def metrics(self) -> dict[str, dict[str, int | float]]:
        return {name: each.metrics for name, each in self.measures.items()}

    @property
    def passed(self) -> bool:
        return all(map(self._passed, self.measures.values()))

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "metrics": self.metrics, "passed": self.passed}

    def page(self) -> Page:
        sections = []
        for name, each in self.measures.items():
            figures = [
                Figure(metric, shown_fraction(value) if isinstance(value, float) else value)
                for metric, value in each.metrics.items()
            ]
            blocks: list[Block] = [Figures(figures)]
            if not self._passed(each):
                blocks.append(Text(f"Failed: below a fraction of {self.min_fraction}.", tone="bad"))
            sections.append(Section(name, blocks))
        return Page("Griffin job", sections, self.name)

    def __repr__(self) -> str:
        return f"<sqlssj.GriffinJob {self.name!r} {self.metrics}>"

    def _passed(self, measure: Measured) -> bool:
        return reaches(measure.figures["matched"], measure.figures["total"], self.min_fraction)
