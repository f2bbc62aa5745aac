import json

import pytest

DATA = """@prefix : <http://e/> .
:ann :name "Ann"; :age 34; :knows :bob . :bob :name "Bob, \\"B\\""; :age 27; :knows :cy ."""
NAMES = "SELECT ?name ?age { ?s <http://e/name> ?name; <http://e/age> ?age } ORDER BY ?age"
ROWS = [["name", "age"], ['Bob, "B"', "27"], ["Ann", "34"]]


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data.ttl").write_text(DATA)
    return tmp_path / "data.ttl"


@pytest.fixture
def store(cli, data):
    assert "holds 6 triples" in cli("rdf", "load", data, "--store", data.with_name("store")).err
    return data.with_name("store")


def test_a_query_is_text_or_a_file_on_a_store_or_a_file(cli, data, store, tmp_path):
    (tmp_path / "names.rq").write_text(NAMES)
    assert cli("rdf", "query", store, NAMES).rows == ROWS
    assert cli("rdf", "query", data, tmp_path / "names.rq").rows == ROWS


def test_each_form_prints_plainly(cli, store):
    def out(*arguments):
        return cli("rdf", "query", store, *arguments).out

    assert out("ASK { ?s ?p 99 }") == "false\n"
    assert json.loads(out("ASK { ?s ?p 27 }", "--json"))["boolean"] is True
    assert (
        out("CONSTRUCT { ?s ?p ?s } { ?s ?p 27 }")
        == "<http://e/bob> <http://e/age> <http://e/bob> .\n"
    )
    assert out(NAMES, "--count") == "2\n"
    assert out(NAMES, "--results", "tsv") == '?name\t?age\n"Bob, \\"B\\""\t27\n"Ann"\t34\n'
    assert "<literal>Ann</literal>" in out(NAMES, "--results", "xml")


@pytest.mark.parametrize("binding", ["s=<http://e/ann>", "age=34", "name=Ann", 'name="Ann"'])
def test_bindings(binding, cli, store):
    assert cli("rdf", "query", store, NAMES, "--bind", binding).rows == [ROWS[0], ROWS[2]]


@pytest.mark.parametrize(
    "query",
    [
        NAMES,
        "SELECT ?x { <http://e/ann> <http://e/knows>* ?x } ORDER BY DESC(STR(?x))",
        "SELECT (AVG(?o / 3) AS ?mean) (YEAR(NOW()) AS ?year) { ?s ?p ?o FILTER(?o > 1) }",
        "SELECT ?s { ?s ?p ?o FILTER REGEX(?o, '^a.n$', 'i') }",
    ],
)
def test_the_script_gives_the_same_rows_in_the_stock_shell(query, cli, store, shell):
    script = cli("rdf", "query", store, query, "--sql").out
    assert shell(script).rows == cli("rdf", "query", store, query).rows


def test_what_the_shell_cannot_read_is_staged(cli, data, store, shell, tmp_path):
    cli("rdf", "convert", store, "--store", tmp_path / "orc", "--format", "orc", "--schema", "pt")
    for source in (tmp_path / "orc", data):
        assert "--stage" in cli("rdf", "query", source, NAMES, "--sql").err
        script = cli("rdf", "query", source, NAMES, "--sql", "--stage", tmp_path / "stage").out
        assert shell(script).rows == ROWS


def test_a_script_that_needs_python_says_so(cli, store):
    outcome = cli("rdf", "query", store, "SELECT (SHA512('a') AS ?h) {}", "--sql")
    assert "-- Not for the stock shell" in outcome.out and "stock shell" in outcome.err


def test_adding_and_describing(cli, data, store):
    assert cli("rdf", "load", data, "--store", store, "--add", "--graph", "http://e/g").code == 0
    facts = json.loads(cli("rdf", "info", store, "--json").out)
    assert (facts["triples"], facts["schema"]) == (12, "st")
    assert "terms" in cli("rdf", "info", store).out
    assert cli("rdf", "query", store, NAMES, "--union-graph", "--stats").rows == ROWS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["query", "STORE", "SELECT * { ?s }"], "line 1, column 15"),
        (["query", "STORE", "absent.rq"], "absent.rq: no such file"),
        (["query", "absent", NAMES], "absent: no such"),
        (["query", "STORE", NAMES, "--results", "nt"], "SELECT has no format 'nt'"),
        (["query", "STORE", NAMES, "-o", "out.doc"], "Cannot write out.doc"),
        (["query", "STORE", NAMES, "--bind", "s=<a b>"], "is not a term"),
        (["query", "STORE", NAMES, "--default-graph", "g"], "full IRI"),
        (["load", "DATA", "--store", "STORE"], "--add or --replace"),
        (["load", "DATA", "--store", "STORE", "--add", "--schema", "wide"], "Unknown schema"),
        (["load", "DATA", "--store", "STORE", "--add", "--graph", "g"], "full IRI"),
    ],
)
def test_bad_usage_is_one_message(arguments, message, cli, data, store):
    outcome = cli("rdf", *({"STORE": store, "DATA": data}.get(each, each) for each in arguments))
    assert (outcome.code, outcome.out, message in outcome.err) == (2, "", True), outcome.err
