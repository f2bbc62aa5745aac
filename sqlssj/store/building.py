"""Builds a store's folder: from documents, from another store, or from both."""

from collections.abc import Sequence
from pathlib import Path

from sqlssj.engine.run import Run
from sqlssj.engine.steps import Step
from sqlssj.sparql.source import DEFAULT_GRAPH
from sqlssj.store.catalog import STORE, Catalog, Statistics
from sqlssj.store.documents import Document
from sqlssj.store.encoding import encode
from sqlssj.store.layouts import Layout
from sqlssj.store.selections import Selector
from sqlssj.store.snapshot import read_catalog
from sqlssj.store.writing import write_layout

_NO_OLD_ROWS = {
    "old_terms": "SELECT 0 AS id, '' AS kind, '' AS text, '' AS tag LIMIT 0",
    "old_quads": "SELECT 0 AS g, 0 AS s, 0 AS p, 0 AS o LIMIT 0",
    "old_graphs": "SELECT 0 AS g LIMIT 0",
}
Choices = tuple[str | None, str | None, str | None]  # schema, partition and format, where given


def build(
    run: Run,
    store: Path,
    documents: Sequence[Document],
    choices: Choices,
    graph: str | None = None,
    add: bool = False,
    replace: bool = False,
) -> None:
    Layout().changed(*choices)
    with STORE.writing(store, replace or add) as draft:
        if add and STORE.holds(store):
            old = _read_back(run, store, "old_")
            layout, statistics = old.layout, encode(run, documents, graph, old.statistics.documents)
        else:
            layout, statistics = Layout(), encode_new(run, documents, graph)
        draft.facts = write_layout(run, statistics, layout.changed(*choices), draft.data).to_json()


def encode_new(run: Run, documents: Sequence[Document], graph: str | None) -> Statistics:
    run.issue(*(Step(name, select, view=True) for name, select in _NO_OLD_ROWS.items()))
    return encode(run, documents, graph, 0)


def convert(run: Run, source: Path, store: Path, choices: Choices, replace: bool) -> None:
    Layout().changed(*choices)
    with STORE.writing(store, replace) as draft:
        old = _read_back(run, source, "")
        draft.facts = write_layout(
            run, old.statistics, old.layout.changed(*choices), draft.data
        ).to_json()


def _read_back(run: Run, store: Path, prefix: str) -> Catalog:
    catalog, folder = read_catalog(store)
    selector = Selector(catalog, folder)
    terms, triples, graphs = (
        selector.table(run.database, name).select
        for name in (
            selector.dictionary(catalog.statistics.kind_ranges),
            selector.all_triples(),
            "graphs",
        )
    )
    graph = "g" if catalog.statistics.graphs else f"{DEFAULT_GRAPH} AS g"
    run.issue(
        Step(f"{prefix}terms", terms),
        Step(f"{prefix}quads", f"SELECT {graph}, s, p, o FROM ({triples})"),
        Step(f"{prefix}graphs", graphs),
    )
    return catalog
