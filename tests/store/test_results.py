"""The forms in which results are read, initial bindings, and the rdflib plugin."""

from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import polars as pl
import pyoxigraph as ox
import pytest
import rdflib
from rdflib import Literal, URIRef

import sqlssj
from sqlssj.engine.time_limit import TimeLimitError
from tests.sparql import w3c
from tests.sparql.generating import PROLOGUE

DATA = """
:a :int 7; :big 123456789012345678901; :price 1.50; :ratio 5e-1; :ok true; :name "Ann"@en;
   :day "2024-02-29"^^xsd:date; :at "2024-01-01T01:00:00+01:00"^^xsd:dateTime; :mixed 1;
   :local "2024-01-01T01:00:00"^^xsd:dateTime; :knows :b, [] .
:b :int "+08"^^xsd:int; :price 2; :ratio 3; :mixed "x"; :name "} DROP '\\"<&\\n" .
:g { :a :int 9 }
"""
A, INT = URIRef("http://e/a"), URIRef("http://e/int")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    (folder / "data.trig").write_text(PROLOGUE + DATA, encoding="utf-8")
    return sqlssj.load_rdf(folder / "data.trig", folder / "store")


@pytest.mark.parametrize(
    ("pattern", "kind", "values"),
    [
        ("?s :int ?o", pl.Int64, [7, 8]),
        ("?s :int ?n BIND(?n * 2 AS ?o)", pl.Int64, [14, 16]),
        ("?s :price ?o", pl.Decimal(38, 1), [Decimal("1.5"), 2]),
        ("?s :ratio ?o", pl.Float64, [0.5, 3]),
        ("?s :big ?o", pl.Decimal(38, 0), [123456789012345678901]),
        ("?s :int ?n OPTIONAL { ?s :ok ?o }", pl.Boolean, [None, True]),
        ("?s :day ?o", pl.Date, [date(2024, 2, 29)]),
        ("?s :at ?o", pl.Datetime("us", "UTC"), [datetime(2024, 1, 1, tzinfo=UTC)]),
        ("?s :local ?o", pl.Datetime("us"), [datetime(2024, 1, 1, 1)]),
        ("?s :mixed ?o", pl.String, ["1", "x"]),
        (":a :mixed ?o", pl.Int64, [1]),
        ("?s :int ?n OPTIONAL { ?s :knows ?o FILTER isIRI(?o) }", pl.String, [None, "http://e/b"]),
        ("?s :ok ?n", pl.String, [None]),
        ("?s :day ?o FILTER(false)", pl.Date, []),
    ],
)
def test_a_column_is_native_where_its_values_have_one_type(
    pattern, kind, values, store, tmp_path, engine
):
    result = store.query(f"{PROLOGUE} SELECT ?o {{ {pattern} }} ORDER BY ?o", engine=engine)
    result.write(tmp_path / "out.parquet")
    for frame in (
        result.pl(),
        pl.read_parquet(tmp_path / "out.parquet"),
        pl.DataFrame(result.arrow()),
    ):
        assert (frame.schema["o"], frame["o"].to_list()) == (kind, values)


def test_stored_integers_are_read_however_they_are_spelt(tmp_path):
    (tmp_path / "a.ttl").write_text(f"<a:a> <a:p> -0, +7, {'0' * 30}8, {-(2**63)} .")
    store = sqlssj.open_store(tmp_path / "a.ttl")
    for _ in range(3):  # from files, and then from memory
        assert list(store.query("SELECT ?o { ?s ?p ?o } ORDER BY ?o").pl()["o"]) == [
            -(2**63),
            0,
            7,
            8,
        ]


def test_rows_are_rdflib_terms_as_written(store):
    rows = store.query(PROLOGUE + "SELECT ?s ?o ?x { ?s :int ?o } ORDER BY ?o").rows()
    assert rows[0] == (A, Literal(7), None)
    assert rows[1][1].n3() == '"+08"^^<http://www.w3.org/2001/XMLSchema#int>'


@pytest.mark.parametrize("suffix", [".srj", ".srx", ".tsv"])
def test_w3c_formats_keep_hostile_text(suffix, store, tmp_path):
    store.query(PROLOGUE + "SELECT ?x ?o { :b :name ?o }").write(tmp_path / f"out{suffix}")
    row = {"o": w3c.term(ox.Literal("} DROP '\"<&\n"))}
    assert w3c.read_results(tmp_path / f"out{suffix}") == ({"x", "o"}, [row])


@pytest.mark.parametrize("suffix", [".nt", ".ttl", ".rdf", ".jsonld"])
def test_a_graph_is_written_in_any_syntax(suffix, store, tmp_path):
    result = store.query(PROLOGUE + "CONSTRUCT { ?s :called ?o } { ?s :name ?o }")
    assert result.write(tmp_path / f"out{suffix}") == 2
    again = sqlssj.open_store(tmp_path / f"out{suffix}").query("CONSTRUCT WHERE { ?s ?p ?o }")
    assert set(again.graph()) == set(result.graph())


@pytest.mark.parametrize(
    "value",
    [7, True, Decimal("1.50"), date(2024, 2, 29), Literal("Ann", lang="EN"), URIRef("http://e/b")],
)
def test_bindings_are_terms(value, store):
    assert store.query("SELECT ?s { ?s ?p ?o }", bindings={"o": value}).rows() == [(A,)]


def test_a_binding_is_never_pasted_and_holds_in_filters_and_subqueries(store):
    text = "SELECT ?s ?o { { SELECT ?s { ?s ?p ?x FILTER(?x = ?o) } } }"
    hostile = "} DROP '\"<&\n"
    assert store.query(text, bindings={"?o": hostile}).pl().rows() == [("http://e/b", hostile)]
    with pytest.raises(sqlssj.UsageError, match=r"no variable \?object"):
        store.query(text, bindings={"object": 1})


def test_a_blank_node_from_one_result_can_be_bound_in_the_next(store):
    [(node,)] = store.query("SELECT ?o { ?s ?p ?o FILTER isBlank(?o) }").rows()
    assert store.query("SELECT ?s { ?s ?p ?o }", bindings={"o": node}).rows() == [(A,)]


def test_a_time_limit_stops_the_query_and_spares_the_store(store):
    product = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(10))
    with pytest.raises(TimeLimitError):
        store.query(f"SELECT (COUNT(*) AS ?n) {{ {product} }}", timeout=0.1).pl()
    assert store.query("ASK { ?s ?p ?o }", timeout=60)


def test_a_callers_connection_is_left_as_it_was(store):
    con = duckdb.connect()
    state = """SELECT current_setting('disabled_optimizers'),
        (SELECT count(*) FROM duckdb_tables()),
        (SELECT count(*) FROM duckdb_views() WHERE NOT internal)"""
    before = con.sql(state).fetchall()
    with sqlssj.open_store(store.path, connection=con) as opened:
        for _ in range(3):
            assert len(opened.query("SELECT ?o (SHA384(STR(?o)) AS ?h) { ?s ?p ?o }").pl()) == 17
    assert con.sql(state).fetchall() == before


def test_steps_that_need_one_task_are_named(store):
    result = store.query(PROLOGUE + "SELECT * { ?s :int ?o } ORDER BY ?o")
    result.pl()
    assert result.stats.plan["steps that finish in one task"].startswith("result")
    assert "-- Finishes in one task." in result.sql


def test_rdflib_reads_the_store_and_pushes_queries_down(store):
    graph = rdflib.Graph(store="sqlssj")
    graph.open(str(store.path))
    graph.bind("e", "http://e/")
    assert (len(graph), graph.value(A, INT), (A, INT, Literal(8)) in graph) == (
        17,
        Literal(7),
        False,
    )
    assert [row.o for row in graph.query("SELECT ?o { ?s e:int ?o }", initBindings={"s": A})] == [
        Literal(7)
    ]
    assert not graph.query("ASK { ?s ?p ?o FILTER(false) }").askAnswer  # rdflib's parser drops it
    assert len(graph.query("CONSTRUCT WHERE { ?s e:int ?o }").graph) == 2
    assert len(rdflib.Graph().parse(data=graph.serialize(format="turtle"))) == 17
    assert list(rdflib.Graph(graph.store, URIRef("http://e/g"))) == [(A, INT, Literal(9))]
    with pytest.raises(sqlssj.UsageError, match="read-only"):
        graph.add((A, A, A))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # rdflib's own, in Dataset
def test_an_rdflib_dataset_sees_the_named_graphs(store):
    dataset = rdflib.Dataset(store="sqlssj")
    dataset.open(str(store.path))
    assert list(dataset.quads((None, None, Literal(9), None))) == [
        (A, INT, Literal(9), URIRef("http://e/g"))
    ]
    assert [row.g for row in dataset.query("SELECT ?g { GRAPH ?g { ?s ?p 9 } }")] == [
        URIRef("http://e/g")
    ]
