"""An open RDF store."""

import logging
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from sqlssj.engine.database import Database
from sqlssj.engine.options import RunOptions
from sqlssj.engine.run import Run
from sqlssj.engine.user_sql import query_text
from sqlssj.errors import InputError, UsageError
from sqlssj.sparql.algebra import Graph, Query, descendants
from sqlssj.sparql.query import compile_query
from sqlssj.sparql.rewrites.bind_initially import check_names
from sqlssj.sparql.terms import iri
from sqlssj.sparql.translate import parse
from sqlssj.store.bindings import as_term
from sqlssj.store.building import build, convert
from sqlssj.store.catalog import STORE, Partition
from sqlssj.store.documents import checked_iri, find_documents
from sqlssj.store.execution import Execution
from sqlssj.store.layouts import Layout
from sqlssj.store.results import QueryResult
from sqlssj.store.snapshot import Snapshot
from sqlssj.tables.folders import MANIFEST

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_log = logging.getLogger("sqlssj")


class Store:
    """Threads may share it. Each query sees the store as it is when the query is made."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        cache: bool = True,
        threads: int | None = None,
        memory: str | None = None,
        connection: "DuckDBPyConnection | None" = None,
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self._cache = cache
        self._threads, self._memory, self._connection = threads, memory, connection
        self._lock = threading.Lock()
        self._remove: Callable[[], object] | None = None  # the files, if they are temporary
        self._closed = False
        self._version = self._stamp()
        self._snapshot = self._opened(Path(path).expanduser())

    def query(
        self,
        query: str | os.PathLike[str],
        *,
        bindings: Mapping[str, object] | None = None,
        prefixes: Mapping[str, str] | None = None,
        base: str | None = None,
        default_graph: str | None = None,
        union_graph: bool = False,
        timeout: float | None = None,
        **options: Unpack[RunOptions],
    ) -> QueryResult:
        """Compiles a SPARQL query, given as text or as a file. It runs when its rows are read.

        `bindings` gives variables their values, as rdflib terms or Python values. A query without
        FROM reads the unnamed graph, or `default_graph`, or with `union_graph` all graphs merged.
        Once reading the rows has taken `timeout` seconds, it raises `TimeLimitError`.
        """
        for name in options.keys() & {"threads", "memory", "connection"}:
            raise UsageError(f"{name}= belongs to the store. Give it to open_store.")
        text = query_text(query, ".rq")
        if base is None and text is not query:
            base = Path(query).absolute().as_uri()
        parsed = parse(text, base, prefixes)
        terms = {str(name).lstrip("?$"): as_term(value) for name, value in (bindings or {}).items()}
        if terms:
            check_names(parsed, terms)
        snapshot = self.snapshot()
        graph = (
            None if default_graph is None else iri(checked_iri(default_graph, "--default-graph"))
        )
        if not graph and not union_graph:
            _warn_of_empty_default(snapshot, parsed)
        options.setdefault("time_limit", timeout)
        execution = Execution(self if self._remove else None, snapshot, options)
        distributed = execution.run.distributed
        return QueryResult(
            execution, compile_query(parsed, snapshot, terms, graph, union_graph, distributed)
        )

    def convert(
        self,
        store: str | os.PathLike[str],
        *,
        schema: str | None = None,
        partition: str | None = None,
        format: str | None = None,
        replace: bool = False,
    ) -> "Store":
        """Writes the same triples to `store` in another layout. What is not chosen stays."""
        with Run(threads=self._threads, memory=self._memory) as run:
            convert(run, self.path, Path(store).expanduser(), (schema, partition, format), replace)
        run.database.close()
        return Store(store, cache=self._cache, threads=self._threads, memory=self._memory)

    @property
    def layout(self) -> Layout:
        return self.snapshot().catalog.layout

    @property
    def triples(self) -> int:
        """In all graphs together."""
        profile = self.snapshot().profile(None)
        return profile.rows if profile else 0

    @property
    def bytes(self) -> int:
        """The size of the data files."""
        return sum(each.bytes for each in self.partitions())

    def partitions(self) -> list[Partition]:
        """Every data file. The dictionary is the table `terms`."""
        tables = self.snapshot().catalog.tables.values()
        return [part.of(table.name) for table in tables for part in table.parts]

    def snapshot(self) -> Snapshot:
        """The present version, which is opened anew once another load has replaced the last."""
        with self._lock:
            if self._closed:
                raise UsageError("The store is closed.")
            if (version := self._stamp()) != self._version:
                self._snapshot, self._version = self._opened(self.path), version
            return self._snapshot

    def close(self) -> None:
        """Frees memory and scratch files. Results that were not yet read no longer can be."""
        self._closed = True
        self._snapshot.close()
        if self._remove:
            self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<sqlssj.Store at {self.path}: {self._snapshot.catalog.layout}>"

    def _opened(self, path: Path) -> Snapshot:
        return Snapshot(path, Database(self._connection, self._threads, self._memory), self._cache)

    def _stamp(self) -> tuple[int, int] | None:
        try:
            manifest = (self.path / MANIFEST).stat()
        except OSError:
            return None
        return manifest.st_ino, manifest.st_mtime_ns


def open_store(
    store: str | os.PathLike[str],
    *,
    cache: bool = True,
    threads: int | None = None,
    memory: str | None = None,
    connection: "DuckDBPyConnection | None" = None,
) -> Store:
    """Opens a store, or loads RDF files into one that lasts until it is closed.

    With `cache`, tables that queries read twice stay in memory, up to a quarter of `memory`.
    """
    if STORE.holds(path := Path(store).expanduser()):
        return Store(store, cache=cache, threads=threads, memory=memory, connection=connection)
    if path.is_dir():
        raise InputError(f"{store} holds no RDF store. Make one with `sqlssj rdf load`.")
    with Run(threads=threads, memory=memory) as run:
        documents = list(find_documents(run.database, [store], None, None))
        scratch = run.database.scratch_file("store")
        build(run, scratch, documents, ("st", "horizontal", "parquet"))
        folder = scratch.rename(tempfile.mkdtemp(prefix="sqlssj-"))
    run.database.close()
    opened = Store(folder, cache=cache, threads=threads, memory=memory, connection=connection)
    opened._remove = weakref.finalize(opened, shutil.rmtree, folder, ignore_errors=True)
    return opened


def _warn_of_empty_default(snapshot: Snapshot, query: Query) -> None:
    statistics = snapshot.catalog.statistics
    if not statistics.graphs or statistics.default_triples or query.dataset:
        return
    if not any(isinstance(each, Graph) for each in descendants(query.select)):
        _log.info("All triples are in named graphs. To match them, use GRAPH or --union-graph.")
