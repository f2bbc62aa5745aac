"""All that the ranker found, as Polars frames."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import polars as pl

from sqlssj.lab.prescriptive import Recommendation


@dataclass(frozen=True, repr=False)
class Findings:
    """The findings on one dataset."""

    cells: pl.DataFrame  # each layout on each query: mean seconds, noise, status and costs
    queries: pl.DataFrame  # each query's length, and its best and worst layout
    scores: pl.DataFrame  # each option's rank score
    dependencies: pl.DataFrame  # where a dimension's usual winner loses
    costs: pl.DataFrame  # each option's mean costs per query
    gaps: pl.DataFrame  # the widest gaps, each with its causes
    causes: pl.DataFrame  # how often each cost grew in a dimension's large gaps
    layouts: pl.DataFrame  # best first; `pareto` marks the front
    conformance: pl.DataFrame


@dataclass(frozen=True, repr=False)
class Ranking:
    recommendation: Recommendation
    datasets: dict[str, Findings]  # smallest first
    coherence: pl.DataFrame  # Kendall distances between each dataset and the next
    tolerance: float | None  # None with ties off

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "recommendation": asdict(self.recommendation),
            "tolerance": self.tolerance,
            "datasets": {
                name: {each.name: getattr(found, each.name).to_dicts() for each in fields(found)}
                for name, found in self.datasets.items()
            },
            "coherence": self.coherence.to_dicts(),
        }

    def __repr__(self) -> str:
        return f"<Ranking of {', '.join(self.datasets)}: use {self.recommendation.layout}>"
