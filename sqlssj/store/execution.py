"""Runs a query's steps over a snapshot's tables."""

import logging
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from queue import Empty
from typing import Any, TypeVar

from sqlssj.engine.options import RunOptions
from sqlssj.engine.run import Run
from sqlssj.engine.steps import WHOLE, Buckets, Definition, Step, fuse
from sqlssj.quoting import comment
from sqlssj.sparql.macros import calls, definitions
from sqlssj.sparql.plan import leading_to
from sqlssj.sparql.python_functions import PYTHON_FUNCTIONS, register
from sqlssj.store.snapshot import KEEP_JOIN_ORDER, Snapshot

T = TypeVar("T")
_MOST_FUSED = 40  # DuckDB's time to plan a statement grows faster than the statement


class Execution:
    """An `owner` is given if the files are temporary, and is kept alive for their sake."""

    def __init__(self, owner: object, snapshot: Snapshot, options: RunOptions) -> None:
        self.snapshot = snapshot
        try:
            cursor = snapshot.idle_cursors.get_nowait()
        except Empty:
            cursor = snapshot.database.cursor()
        self.run = Run(cursor, **options)
        # A new cursor is a fifth of a small query's time, so one that stays clean is used again.
        self._hand_back = weakref.finalize(self, snapshot.idle_cursors.put, cursor)
        if self.run.distributed or options.get("stats") or options.get("time_limit"):
            self.keep_private()
        self._owner = owner
        self._options = options
        self._functions: set[str] = set()
        self._now = datetime.now(UTC)
        self._provided: set[str] = set()

    def evaluate(
        self, steps: Sequence[Step], consume: Callable[[str], T], rows: Callable[[T], int | None]
    ) -> T:
        """Hands `consume` a query for the last of the steps."""
        with self.snapshot.reading():
            return self.run.evaluate(self._prepared(steps), consume, rows)

    def dataframe(self, steps: Sequence[Step]) -> Any:
        with self.snapshot.reading():
            return self.run.dataframe(self._prepared(steps))

    def keep(self, steps: Sequence[Step]) -> None:
        """Makes the last step a table, which later steps read without computing it again."""
        with self.snapshot.reading():
            ready = self._prepared(steps)
            self.run.issue(*(ready if self.run.distributed else [fuse(ready)]))
            self.run.flush()
        self._provided.add(steps[-1].name)
        self.keep_private()

    def keep_private(self) -> None:
        """Has the cursor, and all that it holds, go when this does."""
        self._hand_back.detach()

    def close(self) -> None:
        self.keep_private()
        self.run.close()

    def script(self, steps: Sequence[Step]) -> str:
        with Run(self.snapshot.database.cursor(), stage=self._options.get("stage")) as run:
            if functions := sorted(_called(steps) & PYTHON_FUNCTIONS.keys()):
                note = f"Not for the stock shell: it calls sqlssj's {', '.join(functions)}."
                run.issue(Definition(comment(note)))
                logging.getLogger("sqlssj").warning(note)
            run.issue(Definition(KEEP_JOIN_ORDER))
            for name in self.selections(steps):
                table = self.snapshot.selector.table(run.database, name)
                run.source(name, replace(table, portable=False) if self._owner else table)
            self._define(run, steps)
            return run.script(*_in_statements(run, steps))

    def selections(self, steps: Sequence[Step]) -> Counter[str]:
        """The store's tables that the steps read, and how many steps read each."""
        known = self.snapshot.selector.selections
        return Counter(name for step in steps for name in step.needs if name in known)

    def _prepared(self, steps: Sequence[Step]) -> tuple[Step, ...]:
        run, snapshot = self.run, self.snapshot
        steps = leading_to(
            steps[-1].name, {s.name: s for s in steps if s.name not in self._provided}
        )
        for name, readers in self.selections(steps).items():
            if name not in self._provided and (run.distributed or not snapshot.is_resident(name)):
                self._provide(name, readers)
        if functions := self._define(run, steps) & PYTHON_FUNCTIONS.keys():
            snapshot.provide(functions)
            run.prepare_tasks(partial(register, functions - self._functions))
            self._functions |= functions
        if alone := [
            s.name for s in steps if s.needs and all(n == WHOLE for n in s.needs.values())
        ]:
            run.stats.plan["steps that finish in one task"] = ", ".join(alone)
        if self._provided or len(steps) > _MOST_FUSED:
            self.keep_private()
        return tuple(steps) if run.distributed else _in_statements(run, steps)

    def _provide(self, name: str, readers: int) -> None:
        """Makes a selection readable. Tasks are told if its files keep subjects together."""
        run, selector, catalog = self.run, self.snapshot.selector, self.snapshot.catalog
        selection, table = selector.selections[name], selector.table(run.database, name)
        if not run.distributed or not table.portable:
            with run.locally():
                run.issue(
                    Step(name, table.select, view=not is_read_once(catalog.layout.format, readers))
                )
        elif catalog.layout.partition == "subject" and "s" in selection.pieces[0][0].columns:
            each = (selector.read(run.database, selection.only(k)) for k in range(catalog.buckets))
            buckets = Buckets("s", tuple(bucket.select for bucket in each))
            run.issue(Step(name, table.select, view=True, buckets=buckets))
        else:
            run.issue(Step(name, table.select, view=True))
        self._provided.add(name)

    def _define(self, run: Run, steps: Sequence[Step]) -> set[str]:
        run.issue(*definitions(called := _called(steps)))
        if any("getvariable('now')" in step.select for step in steps):
            run.set(now=self._now.isoformat().replace("+00:00", "Z"))
        return called


def is_read_once(format: str, readers: int) -> bool:
    """Text is parsed once for all the steps that read it, and Avro comes as a stream."""
    return format == "avro" or (format == "csv" and readers > 1)


def _called(steps: Sequence[Step]) -> set[str]:
    return set().union(*(calls(step.select) for step in steps))


def _in_statements(run: Run, steps: Sequence[Step]) -> tuple[Step, ...]:
    """The steps to run as one statement, once a long plan's first steps are issued as tables."""
    run.issue(*steps[:-_MOST_FUSED])
    return tuple(steps[-_MOST_FUSED:])
