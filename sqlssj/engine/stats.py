"""What a run measured."""

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class StepStats:
    """One executed step. `bytes` and `spilled_bytes` are measured only with `stats=True`."""

    step: str
    seconds: float
    rows: int | None = None
    bytes: int | None = None
    spilled_bytes: int | None = None


@dataclass
class Stats:
    """The steps executed so far, and what the planner saw and chose."""

    steps: list[StepStats] = field(default_factory=list)
    plan: dict[str, object] = field(default_factory=dict)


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
