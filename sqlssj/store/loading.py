"""`load_rdf`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from sqlssj.engine.run import Run
from sqlssj.errors import UsageError
from sqlssj.store.building import build
from sqlssj.store.catalog import STORE
from sqlssj.store.documents import RdfSource, checked_iri, find_documents
from sqlssj.store.store import Store


def load_rdf(
    files: RdfSource | Sequence[RdfSource],
    store: str | PathLike[str],
    *,
    schema: str | None = None,
    partition: str | None = None,
    format: str | None = None,
    graph: str | None = None,
    syntax: str | None = None,
    base: str | None = None,
    add: bool = False,
    replace: bool = False,
    threads: int | None = None,
    memory: str | None = None,
    progress: bool = False,
) -> Store:
    """Loads RDF files, folders or globs of them, or rdflib graphs into the folder `store`.

    The layout is st, predicate and parquet unless chosen, and `add` keeps the one that the store
    has. `graph` names the graph for triples that name none. A failure leaves the store as it was.
    """
    if add and replace:
        raise UsageError("Give --add or --replace, not both.")
    if not add and not replace and STORE.holds(Path(store).expanduser()):
        raise UsageError(f"{store} holds an earlier RDF store. Give --add or --replace.")
    graph = None if graph is None else checked_iri(graph, "--graph")
    base = None if base is None else checked_iri(base, "--base")
    sources = [files] if isinstance(files, str) or not isinstance(files, Sequence) else files
    if not sources and replace:
        raise UsageError("There are no RDF files to replace the store with.")
    with Run(threads=threads, memory=memory, progress=progress) as run:
        documents = list(find_documents(run.database, sources, syntax, base))
        choices = schema, partition, format
        build(run, Path(store).expanduser(), documents, choices, graph, add, replace)
    run.database.close()
    return Store(store, threads=threads, memory=memory)
