"""What a run measured."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Traffic:
    """What a step moves between workers: forecast in a local run, measured on Spark.

    Work is forecast for a step with several keyed inputs. At a key, it is the product of their
    numbers of rows.
    """

    plan: str
    partitions: int
    shuffled_rows: int = 0
    shuffled_bytes: int = 0
    broadcast_rows: int = 0  # over all workers
    broadcast_bytes: int = 0
    replication: float | None = None  # rows received, over the rows that were sent
    heaviest: float | None = None  # rows shuffled to the fullest partition, over the mean
    work: int | None = None
    heaviest_work: float | None = None  # of the busiest worker, over the mean
    heaviest_work_unsplit: float | None = None  # the same, if each key had to stay on one worker

    @property
    def moved_bytes(self) -> int:
        return self.shuffled_bytes + self.broadcast_bytes


@dataclass(frozen=True)
class StepStats:
    """One executed step. `bytes` and `spilled_bytes` are measured only with `stats=True`.

    A step that ran inside another has no `rows`, and its seconds count towards the other's.
    """

    step: str
    seconds: float
    rows: int | None = None
    bytes: int | None = None
    spilled_bytes: int | None = None
    traffic: Mapping[int, Traffic] = field(default_factory=dict)  # by the number of workers


@dataclass
class Stats:
    """The steps executed so far, and what the planner saw and chose."""

    steps: list[StepStats] = field(default_factory=list)
    plan: dict[str, object] = field(default_factory=dict)

    def traffic(self, workers: int) -> Traffic:
        """All steps together: the sum of each amount, and the largest of each ratio."""
        moves = [step.traffic[workers] for step in self.steps if workers in step.traffic]

        def known(name: str) -> list[Any]:
            return [value for move in moves if (value := getattr(move, name)) is not None]

        amounts = ("shuffled_rows", "shuffled_bytes", "broadcast_rows", "broadcast_bytes", "work")
        ratios = ("replication", "heaviest", "heaviest_work", "heaviest_work_unsplit")
        return Traffic(
            "all steps",
            max(known("partitions"), default=1),
            **{name: sum(known(name)) for name in amounts if known(name)},
            **{name: max(known(name)) for name in ratios if known(name)},
        )


Moves = dict[str, dict[int, Traffic]]  # by step, then by the number of workers


def profiled_bytes(profile: str) -> tuple[int | None, int | None]:
    """The bytes that a statement produced and spilled, from DuckDB's JSON profile of it."""
    report = json.loads(profile)
    if "operator" not in report:
        return None, None
    operator: dict[str, Any] = report["operator"][0]
    # Sinks report only their count of rows; the operator beneath them holds the rows.
    while operator.get("children") and any(
        sink in operator["type"] for sink in ("COLLECTOR", "CREATE", "COPY", "INSERT")
    ):
        operator = operator["children"][0]
    return operator["intermediate_size_bytes"], report["system"]["total_bytes_spilled"]
