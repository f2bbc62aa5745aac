"""From documents to the tables `terms`, `quads` and `graphs`, and statistics about them."""

from collections.abc import Sequence

from sqlssj.engine.run import Run
from sqlssj.engine.steps import Definition, Step
from sqlssj.errors import InputError
from sqlssj.quoting import literal
from sqlssj.sparql.macros import definitions
from sqlssj.sparql.source import DEFAULT_GRAPH, Profile
from sqlssj.store.catalog import Statistics
from sqlssj.store.documents import Document, as_lines, rewritten
from sqlssj.store.snapshot import KEEP_JOIN_ORDER
from sqlssj.tables.files import sql_paths

_MACROS = {"kind_rank", "literal_kind", "rough_value", "exact_value"}
# A UNION would say this more plainly, but DuckDB cannot spill one within a small memory limit.
_TOKENS = """\
SELECT token, well_formed(token) AS is_valid
FROM (SELECT DISTINCT unnest([s, o]) AS token FROM statements)"""
_FURTHER_TOKENS = """\
INSERT INTO tokens
WITH names AS (FROM predicate_names UNION FROM graph_names)
SELECT token, well_formed(token)
FROM names ANTI JOIN (FROM tokens SEMI JOIN names USING (token)) USING (token);"""
_IRREGULAR = """\
SELECT document, min(token)
FROM (SELECT document, unnest([g, s, p, o]) AS token FROM statements)
SEMI JOIN (FROM tokens WHERE NOT is_valid) USING (token)
GROUP BY document
ORDER BY document"""


def encode(run: Run, documents: Sequence[Document], graph: str | None, earlier: int) -> Statistics:
    """`earlier` documents are in the `old_` tables. New triples go in `graph`, if it is given."""
    run.issue(*definitions(_MACROS))
    run.issue(Definition(KEEP_JOIN_ORDER), Definition("SET preserve_insertion_order = false"))
    run.include("rdf/statements.sql")
    name = literal(graph and f"<{graph}>") + "::VARCHAR"
    read = {
        number: _split(run, as_lines(run.database, each), number, name)
        for number, each in enumerate(documents, earlier + 1)
    }
    graphs = f"SELECT DISTINCT g AS token FROM statements UNION SELECT {name}"
    names = f"FROM ({graphs}) WHERE token IS NOT NULL"
    while True:
        run.issue(Step("predicate_names", "SELECT DISTINCT p AS token FROM statements"))
        run.issue(Step("graph_names", names), Step("tokens", _TOKENS), Definition(_FURTHER_TOKENS))
        if not run.fetch("SELECT 1 FROM tokens WHERE NOT is_valid LIMIT 1"):
            break
        for number, token in run.fetch(_IRREGULAR):
            if read[number].rewritten:
                problem = f"{token[:100]} is not a term of RDF 1.1, the version that is supported."
                raise InputError(f"{read[number].label}: {problem}")
            run.issue(Definition(f"DELETE FROM statements WHERE document = {number}"))
            read[number] = _split(run, rewritten(run.database, read[number]), number, name)
    run.include("rdf/dictionary.sql", "rdf/statistics.sql")
    run.issue(Definition("RESET preserve_insertion_order"))
    return _statistics(run, earlier + len(documents))


def _split(run: Run, document: Document, number: int, graph: str) -> Document:
    import duckdb

    arguments = f"{sql_paths([document.path])}, {number}, {graph}, {document.syntax == 'nq'}"
    run.flush()
    try:
        run.con.execute(f"INSERT INTO statements FROM statements_of({arguments})")
    except duckdb.InvalidInputException:
        if document.rewritten:
            raise InputError(f"{document.label}: a triple is over the limit of 16 MB.") from None
        return _split(run, rewritten(run.database, document), number, graph)
    return document


def _statistics(run: Run, documents: int) -> Statistics:
    profiles, pairs = run.fetch("FROM profiles"), run.fetch("FROM frequent_pairs")
    ranges = {kind: (first, last) for kind, first, last in run.fetch("FROM kind_ranges")}
    valued = run.fetch("FROM valued_kinds")
    graphs, default_triples = run.fetch_row(
        f"SELECT (SELECT count(*) FROM graphs), count(*) FROM quads WHERE g = {DEFAULT_GRAPH}"
    )
    return Statistics(
        documents=documents,
        terms=max((last for _, last in ranges.values()), default=0),
        graphs=graphs,
        default_triples=default_triples,
        profiles={
            p: Profile(rows, subjects, objects, frozenset(subject_kinds), frozenset(object_kinds))
            for p, _, rows, subjects, objects, subject_kinds, object_kinds in profiles
        },
        frequent_pairs=[(p, o, triples) for p, o, triples, _ in pairs],
        iris={text: p for p, text, *_ in profiles if p} | {iri: o for _, o, _, iri in pairs if iri},
        kind_ranges=ranges,
        ordered_kinds=sorted(["string", *(kind for kind, ordered, _ in valued if ordered)]),
        integers_fit=all(fits for *_, fits in valued),
    )
