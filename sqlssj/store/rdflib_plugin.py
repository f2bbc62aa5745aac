"""`rdflib.Graph(store="sqlssj")`: a store, read-only, with queries pushed down to SQL."""

from collections.abc import Generator, Iterator, Mapping
from typing import Any, NoReturn

import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.query import Result
from rdflib.store import VALID_STORE
from rdflib.store import Store as RdflibStore

from sqlssj.errors import UsageError
from sqlssj.store.results import QueryResult
from sqlssj.store.store import Store, open_store

_UNION = "__UNION__"  # rdflib's name for all graphs merged


class SqlssjStore(RdflibStore):
    """A graph whose identifier is an IRI is that named graph; one without is the default graph."""

    context_aware = True
    graph_aware = True

    def __init__(self, configuration: str | None = None, identifier: Any = None) -> None:
        self._store: Store | None = None
        self._prefixes: dict[str, rdflib.URIRef] = {}
        super().__init__(configuration, identifier)

    def open(self, configuration: Any, create: bool = False) -> int:
        self._store = open_store(configuration)
        return VALID_STORE

    def close(self, commit_pending_transaction: bool = False) -> None:
        if self._store:
            self._store.close()

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        given = {
            name: node for name, node in zip("spo", triple_pattern, strict=True) if node is not None
        }
        graph = _UNION if context is None else context.identifier
        for triple in self._run("SELECT ?s ?p ?o { ?s ?p ?o }", graph, bindings=given).rows():
            yield triple, self._graphs_with(triple) if context is None else iter([context])

    def __len__(self, context: Any = None) -> int:
        return self._run(
            "SELECT * { ?s ?p ?o }", _UNION if context is None else context.identifier
        ).count()

    def contexts(self, triple: Any = None) -> Generator[rdflib.Graph, None, None]:
        if triple is not None:
            yield from self._graphs_with(triple)
            return
        yield rdflib.Graph(self, DATASET_DEFAULT_GRAPH_ID)
        for (name,) in self._run("SELECT ?g { GRAPH ?g {} }").rows():
            yield rdflib.Graph(self, name)

    def query(
        self,
        query: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **options: Any,
    ) -> Result:
        if not isinstance(query, str):
            raise UsageError("Pass the query as text: sqlssj parses it itself.")
        prefixes = {prefix: str(namespace) for prefix, namespace in initNs.items()}
        answer = self._run(
            query, queryGraph, bindings=initBindings, prefixes=prefixes, base=options.get("base")
        )
        result = Result(answer.form)
        if answer.is_graph:
            result.graph = answer.graph()
        elif answer.form == "ASK":
            result.askAnswer = bool(answer)
        else:
            result.vars = names = [rdflib.Variable(name) for name in answer.variables]
            result.bindings = [
                {name: node for name, node in zip(names, row, strict=True) if node is not None}
                for row in answer.rows()
            ]
        return result

    def bind(self, prefix: str, namespace: rdflib.URIRef, override: bool = True) -> None:
        if override or prefix not in self._prefixes:
            self._prefixes[prefix] = namespace

    def namespace(self, prefix: str) -> rdflib.URIRef | None:
        return self._prefixes.get(prefix)

    def prefix(self, namespace: rdflib.URIRef) -> str | None:
        return next((name for name, each in self._prefixes.items() if each == namespace), None)

    def namespaces(self) -> Iterator[tuple[str, rdflib.URIRef]]:
        return iter(list(self._prefixes.items()))

    def add_graph(self, graph: rdflib.Graph) -> None:
        """rdflib calls this whenever a `Dataset` is asked for a graph, even only to read it."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise UsageError("This store is read-only. Change it with sqlssj.load_rdf(..., add=True).")

    add = addN = remove = remove_graph = update = _refuse

    def _run(self, query: str, graph: Any = None, **options: Any) -> QueryResult:
        if self._store is None:
            raise UsageError("The store is not open. Call graph.open(path) first.")
        named = isinstance(graph, rdflib.URIRef) and graph != DATASET_DEFAULT_GRAPH_ID
        return self._store.query(
            query,
            default_graph=str(graph) if named else None,
            union_graph=str(graph) == _UNION,
            **options,
        )

    def _graphs_with(self, triple: Any) -> Iterator[rdflib.Graph]:
        text = "SELECT ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"
        for (name,) in self._run(text, bindings=dict(zip("spo", triple, strict=True))).rows():
            yield rdflib.Graph(self, name or DATASET_DEFAULT_GRAPH_ID)
