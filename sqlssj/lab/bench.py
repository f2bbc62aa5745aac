"""Builds layouts one after another, and times a workload on each."""

import hashlib
import logging
import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import polars as pl

from sqlssj.engine.progress import showing
from sqlssj.errors import InputError, UsageError
from sqlssj.lab.journal import Journal, Row
from sqlssj.lab.measuring import Meter
from sqlssj.lab.names import chosen, size_name
from sqlssj.lab.timings import LAYOUT, with_disputes
from sqlssj.lab.workload import NamedQuery, Paths, as_list, read_workload
from sqlssj.store.catalog import STORE
from sqlssj.store.layouts import FORMATS, LAYOUTS, PARTITIONS, SCHEMAS, Layout
from sqlssj.store.loading import load_rdf
from sqlssj.store.store import open_store
from sqlssj.tables.files import find_files
from sqlssj.tables.folders import MANIFEST

MOST_RUNS = 10_000
MOST_WORKERS = 1024
LONGEST_TIMEOUT = 10**6
Names = str | Sequence[str] | None
_log = logging.getLogger("sqlssj")


@dataclass(frozen=True, repr=False)
class Bench:
    timings: pl.DataFrame  # this dataset's rows, those of earlier runs included
    disagreements: dict[str, list[str]]  # a query, and the layouts whose answer is not the usual

    def __repr__(self) -> str:
        return f"<Bench of {len(self.timings)} runs, {len(self.disagreements)} disagreements>"


def bench_rdf(
    data: Paths,
    *,
    output: str | os.PathLike[str] | None = None,
    queries: Paths | None = None,
    query: Names = None,
    schema: Names = None,
    partition: Names = None,
    format: Names = None,
    layout: Names = None,
    dataset: str | None = None,
    warmup: int = 1,
    repeats: int = 3,
    timeout: float = 60,
    workers: int = 4,
    replace: bool = False,
    threads: int | None = None,
    memory: str | None = None,
    progress: bool = False,
) -> Bench:
    """Times `queries` on each chosen layout of `data`, which is RDF files or a store.

    Rows are saved to `output` as they come, and the runs that it already holds are not made again.
    `workers` is the size of the cluster for which skew and shuffle volume are worked out.
    """
    _check_limits(warmup, repeats, timeout, workers)
    layouts = _layouts(schema, partition, format, layout)
    known = read_workload(queries)
    workload = [known[name] for name in chosen(query, list(known), "query")]
    journal, meter = Journal(output, replace), Meter(warmup, timeout, workers)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sqlssj-")))
        sources = as_list(data)
        if is_store := len(sources) == 1 and STORE.holds(Path(sources[0]).expanduser()):
            folder = Path(sources[0])
        else:
            load_rdf(sources, folder := scratch / "base", schema="st", partition="horizontal",
                     threads=threads, memory=memory, progress=progress).close()  # fmt: skip
        # Without a cache, in it and in the stores made from it, every query reads the files.
        base = stack.enter_context(open_store(folder, cache=False, threads=threads, memory=memory))
        if not base.triples:
            raise InputError(f"{', '.join(map(str, sources))}: there are no triples to measure.")
        dataset = (dataset or "").strip() or size_name(base.triples)
        identity = _digests([base.path / MANIFEST] if is_store else sources)
        setups = {
            q.name: _digest(identity, q.text.splitlines(), threads, memory, workers)
            for q in workload
        }
        journal.check(dataset, setups)
        about: Row = {"dataset": dataset, "triples": base.triples, "time_limit": timeout}
        about["data"] = str(sources[0]) if len(sources) == 1 and not is_store else None
        work = {
            each: {q: journal.owed(dataset, each, q.name, repeats, timeout) for q in workload}
            for each in layouts
        }
        work = {each: owed for each, owed in work.items() if any(owed.values())}
        if done := len(layouts) - len(work):
            _log.info(f"{output} already holds {done} of the {len(layouts)} layouts.")
        stack.callback(journal.save)
        for number, (each, owed) in enumerate(work.items(), done + 1):
            title, start = f"[{number}/{len(layouts)}] {each}", time.perf_counter()
            with showing(partial(meter.status, title), start) if progress else nullcontext():
                for row in meter.layout_rows(base, each, scratch / "layout", owed):
                    journal.add(row | about | {"setup": setups[row["query"]]})
            _log.info(f"{title}: {time.perf_counter() - start:.1f} s")
    return _checked(journal.frame().filter(dataset=dataset), workload)


def _check_limits(warmup: int, repeats: int, timeout: float, workers: int) -> None:
    for option, value, least, most in [
        ("warmup", warmup, 0, MOST_RUNS),
        ("repeats", repeats, 1, MOST_RUNS),
        ("timeout", timeout, 0.001, LONGEST_TIMEOUT),
        ("workers", workers, 2, MOST_WORKERS),
    ]:
        if not least <= value <= most:
            raise UsageError(f"--{option} must be from {least} to {most:,}, not {value}.")


def _layouts(schema: Names, partition: Names, format: Names, layout: Names) -> list[Layout]:
    """In a fixed but mixed order, so that a machine that slows down harms no one option."""
    schemas, formats = chosen(schema, SCHEMAS, "schema"), chosen(format, FORMATS, "format")
    partitions = chosen(partition, PARTITIONS, "partition")
    names = chosen(layout, [str(each) for each in LAYOUTS], "layout")
    layouts = [
        each
        for each in Random(0).sample(LAYOUTS, len(LAYOUTS))
        if each.schema in schemas and each.partition in partitions and each.format in formats
        if str(each) in names
    ]
    if not layouts:
        raise UsageError("No --layout has the chosen --schema, --partition and --format.")
    return layouts


def _digests(sources: Sequence[str | os.PathLike[str]]) -> list[str]:
    digests = []
    for file in (each.path for source in sources for each in find_files(source)):
        if file.is_file():  # a pipe was used up by the load
            with file.open("rb") as content:
                digests.append(hashlib.file_digest(content, "sha256").hexdigest())
    return sorted(digests)


def _digest(*facts: object) -> str:
    return "s" + hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _checked(timings: pl.DataFrame, workload: Sequence[NamedQuery]) -> Bench:
    """Logs each failure and disagreement, and each answer that could not be compared in full."""
    judged = with_disputes(timings).filter(pl.col("status") != "ok")
    groups = judged.group_by("query", "status", "message", maintain_order=True)
    disagreements = {}
    for query, status, message, layouts in groups.agg(LAYOUT.unique(maintain_order=True)).rows():
        said = {"wrong": "has a different answer", "timeout": "timed out"}.get(status, "failed")
        named = ", ".join(layouts) if len(layouts) <= 5 else f"{len(layouts)} layouts"
        _log.warning(f"{query} {said} on {named}. {message or ''}".strip())
        if status == "wrong":
            disagreements[query] = layouts
    for fixed, compared in [("count", "only row counts were"), ("nothing", "they were not")]:
        if names := ", ".join(each.name for each in workload if each.fixed == fixed):
            _log.info(f"SPARQL allows several answers to {names}, so {compared} compared.")
    return Bench(timings, disagreements)
