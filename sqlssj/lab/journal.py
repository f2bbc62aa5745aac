"""The rows of a benchmark. They are saved as they come, so that it can resume."""

import time
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import Step
from sqlssj.errors import UsageError
from sqlssj.lab.timings import COLUMNS, DIMENSIONS, VERSION, read_timings
from sqlssj.store.layouts import Layout
from sqlssj.tables.writing import output_format

SAVE_SECONDS = 2.0
Row = dict[str, Any]


class Journal:
    def __init__(self, output: str | PathLike[str] | None, replace: bool) -> None:
        self._output = output
        self._cells: dict[tuple[str, ...], list[Row]] = {}
        self._unsaved = False
        self._saved_at = time.monotonic()
        if output is not None:
            output_format(output)
            file = Path(output).expanduser()
            if not replace and file.exists() and file.stat().st_size:
                for row in read_timings(file, to_extend=True).iter_rows(named=True):
                    self._cells.setdefault(_cell(row), []).append(row)

    def check(self, dataset: str, setups: Mapping[str, str]) -> None:
        """Refuses to go on from rows that measured something else under the same names."""
        for (name, *_, query), [row, *_] in self._cells.items():
            if name == dataset and row["setup"] != setups.get(query, row["setup"]):
                raise UsageError(
                    f"{self._output} has runs of {query} on {dataset} with other data, query text, "
                    "--threads, --memory or --workers. Name these runs with --dataset, write "
                    "another file, or start again with --replace."
                )

    def owed(
        self, dataset: str, layout: Layout, query: str, repeats: int, timeout: float
    ) -> list[int]:
        """The numbers of the runs still to make. A time-out is tried again under a higher limit."""
        rows = self._cells.get((dataset, layout.schema, layout.partition, layout.format, query), [])
        if any(row["status"] == "timeout" and (row["time_limit"] or 0) >= timeout for row in rows):
            return []
        done = {row["run"] for row in rows if row["status"] == "ok"}
        return [run for run in range(1, repeats + 1) if run not in done]

    def add(self, row: Row) -> None:
        """The row takes the place of an earlier failure of its query on its layout."""
        kept = [each for each in self._cells.get(_cell(row), []) if each["status"] == "ok"]
        self._cells[_cell(row)] = [*kept, dict.fromkeys(COLUMNS) | row | {"version": VERSION}]
        self._unsaved = True
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()

    def frame(self) -> pl.DataFrame:
        rows = [row for cell in self._cells.values() for row in cell]
        return pl.DataFrame(rows, COLUMNS).sort(
            "triples", "dataset", *DIMENSIONS, maintain_order=True
        )

    def save(self) -> None:
        if self._output is not None and self._unsaved:
            with Run() as run:
                select = run.read(self.frame(), "timings").select
                with Result(run, Step("timings", select)) as result:
                    result.write(self._output)
        self._unsaved, self._saved_at = False, time.monotonic()


def _cell(row: Row) -> tuple[str, ...]:
    return tuple(row[name] for name in ("dataset", *DIMENSIONS, "query"))
