"""The W3C's SPARQL 1.0 and 1.1 query suites."""

import csv
import re
from functools import lru_cache

import pyoxigraph as ox
import pytest

import sqlssj
from sqlssj.sparql.syntax import QuerySyntaxError
from sqlssj.sparql.translate import parse
from sqlssj.store.layouts import SCHEMAS
from tests.sparql import w3c
from tests.splitting import SplittingRunner


def cases(*kinds):
    return [pytest.param(e, id=e.name) for e in w3c.entries("sparql") if e.kind in kinds]


@pytest.fixture(scope="module")
def stores(shared, tmp_path_factory):
    """A store in each schema for the data and named graphs of a test."""

    @lru_cache(maxsize=8)
    def load(data, graphs):
        folder = tmp_path_factory.mktemp("w3c")
        store = sqlssj.load_rdf(data, folder / "st", schema="st", partition="horizontal", threads=1)
        for path in graphs:
            sqlssj.load_rdf(path, store.path, graph=path.as_uri(), add=True, threads=1).close()
        return [store, *(store.convert(folder / each, schema=each) for each in SCHEMAS[1:])]

    def for_entry(entry):
        dataset = parse(entry.action.read_text("utf-8"), entry.action.as_uri()).dataset
        named = (*dataset.default, *dataset.named) if dataset else ()
        files = {w3c.path_of(ox.NamedNode(each.text)) for each in named}
        return load(entry.data, tuple(sorted({*entry.graphs, *files})))

    return for_entry


def test_the_suites_are_all_there(shared):
    assert len(cases("QueryEvaluationTest")) == 515


@pytest.mark.parametrize("entry", cases("QueryEvaluationTest"))
def test_evaluation_on_every_schema(entry, stores, tmp_path):
    expected = w3c.read_results(entry.result)
    ordered = bool(parse(entry.action.read_text("utf-8"), entry.action.as_uri()).select.order)
    st, vt, pt = stores(entry)
    # Between them, the runs also cover each exact format and split inputs.
    runs = [
        (st, ".srx", "local"),
        (vt, ".srj", "local"),
        (pt, ".srj", "local"),
        (vt, ".srj", SplittingRunner(2)),
    ]
    for store, suffix, engine in runs:
        result = store.query(entry.action, engine=engine)
        suffix = ".tsv" if entry.result.suffix == ".tsv" else suffix
        result.write(file := tmp_path / f"result{'.nt' if result.is_graph else suffix}")
        if result.is_graph:
            assert w3c.same_rows(w3c.triples(ox.parse(path=file)), expected[1])
        elif result.form == "ASK":
            assert w3c.read_results(file) == expected
        else:
            (names, rows), wanted = w3c.read_results(file), expected[1]
            if entry.lax:
                rows, wanted = (
                    [*map(dict, {frozenset(r.items()) for r in x})] for x in (rows, wanted)
                )
            assert w3c.same_rows(rows, wanted, ordered), (rows, wanted)
            assert names == expected[0]


@pytest.mark.parametrize("entry", cases("CSVResultFormatTest"))
def test_csv_results(entry, stores, tmp_path):
    def rows(path):
        with path.open(newline="", encoding="utf-8") as file:
            return [[re.sub("^_:.*", "_:", cell) for cell in row] for row in csv.reader(file)]

    for store in stores(entry):
        store.query(entry.action).write(tmp_path / "result", results="csv")
        assert rows(tmp_path / "result") == rows(entry.result)


@pytest.mark.parametrize("entry", cases("PositiveSyntaxTest", "PositiveSyntaxTest11"))
def test_valid_queries_parse(entry):
    text = entry.action.read_text("utf-8")
    if "/syntax-fed/" in entry.name:
        with pytest.raises(sqlssj.UsageError, match=r"SERVICE .* is not supported"):
            parse(text, entry.action.as_uri())
    else:
        assert parse(text, entry.action.as_uri()).form in text.upper()


@pytest.mark.parametrize("entry", cases("NegativeSyntaxTest", "NegativeSyntaxTest11"))
def test_invalid_queries_are_refused(entry):
    with pytest.raises(QuerySyntaxError):
        parse(entry.action.read_text("utf-8"), entry.action.as_uri())
