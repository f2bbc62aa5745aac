"""Seeded random queries, against pyoxigraph and across the schemas."""

import os
from random import Random

import pyoxigraph as ox
import pytest

import sqlssj
from tests.sparql import w3c
from tests.sparql.generating import PROLOGUE, Queries, dataset
from tests.splitting import SplittingRunner

SEEDS = int(os.environ.get("SQLSSJ_SEEDS", "4"))
QUERIES_PER_SEED = 40


@pytest.mark.parametrize("seed", range(SEEDS))
def test_generated_queries_agree_with_pyoxigraph(seed, tmp_path):
    random = Random(seed)
    (data := tmp_path / "data.trig").write_text(dataset(random), encoding="utf-8")
    (oracle := ox.Store()).load(path=data)
    st = sqlssj.load_rdf(data, tmp_path / "st", schema="st", threads=1)
    vt = st.convert(tmp_path / "vt", schema="vt", partition="subject")
    pt = st.convert(tmp_path / "pt", schema="pt", partition=["subject", "predicate"][seed % 2])
    for number in range(QUERIES_PER_SEED):
        text = Queries(random).query()
        solutions = oracle.query(text)
        names = [each.value for each in solutions.variables]
        expected = [{n: w3c.term(row[n]) for n in names if row[n] is not None} for row in solutions]
        for place, store in enumerate([st, vt, pt]):
            engine = SplittingRunner() if number % 3 == place else "local"
            store.query(text, engine=engine).write(tmp_path / "result.srj")
            _, rows = w3c.read_results(tmp_path / "result.srj")
            assert w3c.same_rows(_unlabelled(rows), _unlabelled(expected)), (store, engine, text)


def _unlabelled(rows):
    """The data has two blank nodes, and renaming them over thousands of rows is slow."""
    return [{v: ("_", "", "") if x[0] == "bnode" else x for v, x in row.items()} for row in rows]


@pytest.mark.parametrize("function", ["SUM", "AVG", "MIN", "MAX", "SUM(DISTINCT"])
def test_ordered_aggregates_agree_with_pyoxigraph(function, stores_of, tmp_path, engine):
    data = dataset(Random(7))
    (oracle := ox.Store()).load(data, ox.RdfFormat.TRIG)
    call = function if "(" in function else f"{function}("
    for values in ("?s :p/:int ?x", "?s :p?/:num ?x", "?s :p ?o OPTIONAL { ?o :num ?x }"):
        text = f"{PROLOGUE} SELECT ?s ({call} ?x) AS ?v) {{ {values} FILTER isIRI(?s) }}"
        text += " GROUP BY ?s ORDER BY DESC(?v) STR(?s) LIMIT 4"
        expected = [
            {n: w3c.term(row[n]) for n in "sv" if row[n] is not None} for row in oracle.query(text)
        ]
        for store in stores_of(data):
            store.query(text, engine=engine).write(tmp_path / "result.srj")
            assert w3c.same_rows(
                w3c.read_results(tmp_path / "result.srj")[1], expected, ordered=True
            )
