"""Measures queries on one layout."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from sqlssj.engine.time_limit import TimeLimitError
from sqlssj.errors import ResourceError, SqlssjError
from sqlssj.lab.answers import fingerprint
from sqlssj.lab.journal import Row
from sqlssj.lab.workload import NamedQuery
from sqlssj.store.costs import Cost
from sqlssj.store.layouts import Layout
from sqlssj.store.results import QueryResult
from sqlssj.store.store import Store


@dataclass
class Meter:
    warmup: int
    timeout: float
    workers: int
    _doing: str = ""
    # By schema, partitioning and query: what moves between workers is the same in all formats.
    _shuffles: dict[tuple[str, str, str], int] = field(default_factory=dict)

    def status(self, title: str) -> str:
        return f"{title}: {self._doing}"

    def layout_rows(
        self, base: Store, layout: Layout, folder: Path, owed: Mapping[NamedQuery, list[int]]
    ) -> Iterator[Row]:
        """Writes the layout to `folder`, measures it and removes it."""
        self._doing, start = "writing", time.perf_counter()
        with base.convert(folder, **asdict(layout)) as store:
            seconds = round(time.perf_counter() - start, 3)
            about = asdict(layout) | {"build_seconds": seconds, "store_bytes": store.bytes}
            yield from (row | about for row in self._rows(store, owed))
        shutil.rmtree(folder)

    def _rows(self, store: Store, owed: Mapping[NamedQuery, list[int]]) -> Iterator[Row]:
        """A row for each run that is owed. A query that fails gets one row, and no further runs.

        The queries take turns, so that a busy moment on the machine shows as noise in several
        of them, and not as a steady loss in one.
        """
        waiting = {query: [None] * self.warmup + runs for query, runs in owed.items() if runs}
        facts: dict[NamedQuery, Row] = {}
        while waiting:
            for query, runs in list(waiting.items()):
                run, upcoming = runs[0], next(each for each in runs if each)
                self._doing = f"{query.name}, {f'run {run}' if run else 'warming up'}"
                row = {"query": query.name, "run": upcoming}
                try:
                    # Examining a query runs it, which serves as its first warm-up.
                    seconds = self._seconds(store, query) if run or query in facts else None
                    if query not in facts:
                        facts[query] = self._examined(store, query)
                except SqlssjError as error:
                    runs.clear()
                    yield row | _failure(error)
                else:
                    if runs.pop(0):
                        yield row | {"seconds": seconds, "status": "ok"} | facts[query]
            waiting = {query: runs for query, runs in waiting.items() if runs}

    def _seconds(self, store: Store, query: NamedQuery) -> float:
        """From the query's text to its whole answer in a frame."""
        start = time.perf_counter()
        with self._started(store, query) as result:
            result.pl()
            seconds = time.perf_counter() - start
        if seconds > self.timeout:
            raise TimeLimitError
        return round(seconds, 6)

    def _examined(self, store: Store, query: NamedQuery) -> Row:
        """The answer and the costs. Profiling is slower than the query, so it may fail alone."""
        with self._started(store, query) as result:
            answer = result.pl(terms=True)
        facts: Row = {"rows": len(answer), "answer": fingerprint(answer, query.fixed)}
        del answer
        with suppress(ResourceError), self._started(store, query) as result:
            cost = result.cost()
            facts |= cost._asdict() | {"skew": _skew(cost, self.workers)}
            del facts["partitions"]
        return facts | {"shuffle_bytes": self._shuffled(store, query)}

    def _shuffled(self, store: Store, query: NamedQuery) -> int | None:
        """To find the solutions. Turning their ids into text costs all layouts the same."""
        key = store.layout.schema, store.layout.partition, query.name
        if key not in self._shuffles:
            with suppress(ResourceError), self._started(store, query, self.workers) as result:
                result.count()
                self._shuffles[key] = result.stats.traffic(self.workers).moved_bytes
        return self._shuffles.get(key)

    def _started(self, store: Store, query: NamedQuery, workers: int | None = None) -> QueryResult:
        return store.query(query.text, base=query.base, timeout=self.timeout, workers=workers)


def _skew(cost: Cost, workers: int) -> float:
    """The rows of the largest file of triples that is read, over a worker's even share."""
    sizes = [each.rows for each in cost.partitions if each.table != "terms"]
    return round(max(max(sizes) * workers / sum(sizes), 1), 3) if any(sizes) else 1


def _failure(error: SqlssjError) -> Row:
    if isinstance(error, TimeLimitError):
        return {"status": "timeout"}
    return {"status": "error", "message": str(error).partition("\n")[0]}
