from functools import cache

import pytest

import sqlssj
from sqlssj.store.layouts import SCHEMAS
from tests.sparql.generating import PROLOGUE


@pytest.fixture(scope="session")
def stores_of(tmp_path_factory):
    """A store in each schema for some TriG, in which `:` and `xsd:` are declared."""

    @cache
    def load(trig):
        folder = tmp_path_factory.mktemp("stores")
        (folder / "data.trig").write_text(PROLOGUE + trig, encoding="utf-8")
        first = sqlssj.load_rdf(folder / "data.trig", folder / "st", schema="st", threads=1)
        return [first, *(first.convert(folder / each, schema=each) for each in SCHEMAS[1:])]

    return load


@pytest.fixture
def answer(stores_of):
    """The rows, on which all schemas must agree, as short terms with `-` for unbound."""

    def short(text):
        text = (text or "-").replace("http://www.w3.org/2001/XMLSchema#", "")
        return text.replace("<http://e/", "<")

    def run(trig, query, **options):
        found = []
        for store in stores_of(trig):
            frame = store.query(PROLOGUE + query, **options).pl(terms=True)
            rows = [" ".join(map(short, row)) for row in frame.rows()]
            found.append(rows if "ORDER BY" in query else sorted(rows))
        assert found[0] == found[1] == found[2]
        return found[0]

    return run
