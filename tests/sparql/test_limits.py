"""Large queries and long paths finish; absurd queries are refused; broken ones give our errors."""

from contextlib import suppress
from random import Random

import pytest

import sqlssj
from tests.sparql import w3c
from tests.sparql.generating import PROLOGUE, Queries, dataset

LENGTH = 100_000


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    file = tmp_path_factory.mktemp("chain") / "chain.nt"
    file.write_text("".join(f"<n:{n}> <n:to> <n:{n + 1}> .\n" for n in range(LENGTH)))
    with sqlssj.open_store(file) as store:
        yield store


@pytest.fixture
def loop(stores_of):
    return stores_of(":a :p :a; :n 1 .")[1]


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        ("<n:0> <n:to>+ ?x", LENGTH),
        ("?x <n:to>* <n:50>", 51),
        ("?x <n:to> <n:51> . ?y <n:to>+ ?x", 50),
        ("VALUES ?x { <n:99990> <n:99995> } ?x <n:to>+ ?y", 15),
        ("?x <n:to> <n:51> OPTIONAL { ?y <n:to>+ ?x }", 50),
        ("?x <n:to>+ ?y FILTER(?y = <n:50>)", 50),
        ("?x <n:to>* ?y FILTER(?y IN (<n:50>, <n:50>, <n:9>, <n:absent>))", 61),
    ],
)
def test_a_path_starts_from_its_bound_end(pattern, rows, chain):
    """The whole closure has five billion pairs."""
    assert chain.query(f"SELECT * {{ {pattern} }}", timeout=60).count() == rows


def test_a_dense_cycle_is_walked_once(tmp_path):
    edges = (f"<n:{n}> <n:to> <n:{(n + k) % 500}> .\n" for n in range(500) for k in range(1, 51))
    (tmp_path / "dense.nt").write_text("".join(edges))
    result = sqlssj.open_store(tmp_path / "dense.nt").query("SELECT * { <n:0> <n:to>+ ?x }")
    assert (result.count(), result.cost().intermediate_rows <= 2 * 25_000) == (500, True)


def test_a_thousand_patterns(chain):
    patterns = " ".join(f"?v{n} <n:to> ?v{n + 1} ." for n in range(1, 1000))
    result = chain.query(f"SELECT ?v1000 {{ <n:0> <n:to> ?v1 . {patterns} }}")
    assert result.pl().rows() == [("n:1000",)]


def test_a_hundred_thousand_values(chain):
    values = " ".join(f"<n:{2 * n}>" for n in range(LENGTH))
    assert chain.query(f"SELECT * {{ VALUES ?s {{ {values} }} ?s <n:to> ?o }}").count() == 50_000


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("?s :p ?o " + "".join(f"OPTIONAL {{ ?s :p ?o{n} }}" for n in range(100)), 1),
        (" ".join(f"?s :p ?o{n} ." for n in range(100)), 1),
        (" UNION ".join(["{ ?s :p ?o }"] * 300), 300),
        ("?s :n ?n FILTER(" + " || ".join(f"?n = {n}" for n in range(2000)) + ")", 1),
        ("?s :n ?n FILTER(?n IN (" + ", ".join(map(str, range(2000))) + "))", 1),
        ("?s :n ?n FILTER(" + " + ".join(["?n"] * 100) + " = 100)", 1),
        ("?s :n ?n FILTER(" + "ABS(" * 50 + "?n" + ")" * 50 + ")", 1),
        ("?s ?p ?n FILTER(" + "IF(?n = 0, 0.5, " * 50 + "?n" + ")" * 50 + " = 1)", 1),
        ("?s :n ?v0 " + "".join(f"BIND(?v{n} + 1 AS ?v{n + 1})" for n in range(100)), 1),
        ("?s :p ?o " + "OPTIONAL { ?s :p ?o " * 90 + "}" * 90, 1),
        ("?s :p ?o " + "FILTER EXISTS { ?s :p ?o " * 30 + "}" * 30, 1),
        (":a " + "(" * 20 + ":p" + "/:p)+" * 20 + " ?o", 1),
    ],
    ids=lambda each: str(each)[:30],
)
def test_wide_and_deep_queries(body, rows, loop):
    assert len(loop.query(f"{PROLOGUE} SELECT * {{ {body} }}", timeout=60).pl()) == rows


@pytest.mark.parametrize(
    "body",
    [
        "{" * 100_000 + "}" * 100_000,
        "FILTER(" + "(" * 100_000 + "1" + ")" * 100_000 + ")",
        "?s :p " + "[ :p " * 100_000 + "1" + "]" * 100_000,
        "?s :p ?o " + "OPTIONAL {} " * 5000,
        "FILTER(" + "1 + " * 5000 + "1)",
    ],
    ids=lambda each: each[:20],
)
def test_absurd_nesting_is_refused(body, loop):
    with pytest.raises(sqlssj.UsageError, match=r"limit|over \d+"):
        loop.query(f"{PROLOGUE} SELECT * {{ {body} }}")


def test_a_damaged_query_runs_or_gets_a_usage_error(shared, stores_of):
    random = Random(1)
    store = stores_of(dataset(random))[1]
    texts = [each.action.read_text("utf-8") for each in w3c.entries("sparql")]
    texts += (Queries(random).query() for _ in range(200))
    words = [word for text in texts for word in text.split()]
    words += ["\0", "\ud800", "\\u", '"""', "'", "<", "\\", "9" * 5000, "1e999", "\u202e"]
    ran = 0
    for _ in range(1500):
        parts = random.choice(texts).split(" ")
        at = random.randrange(len(parts))
        parts[at : at + random.randint(0, 2)] = random.sample(words, random.randint(0, 2))
        with suppress(sqlssj.UsageError):
            result = store.query(" ".join(parts), base="http://e/", timeout=60)
            assert _runs(result), " ".join(parts)
            ran += 1
    assert ran > 200


def _runs(result):
    """Once a query has compiled, even a usage error is a fault in its SQL."""
    with suppress(sqlssj.SqlssjError):
        return result.pl() is not None
    return False
