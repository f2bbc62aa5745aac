import polars as pl
import pytest

from sqlssj.lab.answers import fingerprint, fixed_part
from sqlssj.sparql.translate import parse

DOUBLE = '"{}"^^<http://www.w3.org/2001/XMLSchema#double>'.format


def of(*rows):
    return fingerprint(pl.DataFrame(rows, {"x": pl.String, "y": pl.String}, orient="row"), "rows")


def test_order_blank_labels_and_rounding_do_not_matter():
    first = of(("_:a", DOUBLE(0.1 + 0.2)), ("_:a", None), ("_:b", '"x"'))
    assert first == of(("_:a", '"x"'), ("_:z", None), ("_:z", DOUBLE("3.0E-1")))


def test_any_other_change_does():
    answers = [
        [],
        [("<a>", "<b>")],
        [("<b>", "<a>")],
        [("<a>", "<b>")] * 2,
        [("<a>", "<b>")] * 3,
        [("<a>", None)],
        [(None, "<a>")],
        [("<a>", '""')],
        [("<a>", "<b>"), ("<c>", "<d>")],
        [("<a>", "<d>"), ("<c>", "<b>")],
        [("_:a", "<b>"), ("_:a", "<c>")],
        [("_:a", "<b>"), ("_:b", "<c>")],
        [("<a>", DOUBLE(1.0001))],
        [("<a>", DOUBLE(1.0002))],
    ]
    assert len({of(*rows) for rows in answers}) == len(answers)


@pytest.mark.parametrize(
    ("query", "fixed"),
    [
        ("SELECT * { ?s ?p ?o }", "rows"),
        ("ASK { ?s ?p ?o }", "rows"),
        ("SELECT ?o { ?s ?p ?o } ORDER BY DESC(?o) LIMIT 5", "rows"),
        ("SELECT ?s ?o { ?s ?p ?o } ORDER BY ?o LIMIT 5", "count"),
        ("SELECT ?s { ?s ?p ?o } OFFSET 5", "count"),
        ("SELECT (SAMPLE(?o) AS ?any) { ?s ?p ?o } GROUP BY ?s", "count"),
        ("SELECT ?s { ?s ?p ?o } GROUP BY ?s HAVING (SAMPLE(?o) > 1)", "nothing"),
        ("SELECT DISTINCT (GROUP_CONCAT(?o) AS ?all) { ?s ?p ?o } GROUP BY ?s", "nothing"),
        ("SELECT * { ?s ?p ?o FILTER (RAND() < 0.5) }", "nothing"),
        ("SELECT * { { SELECT ?s { ?s ?p ?o } LIMIT 1 } ?s ?q ?v }", "nothing"),
        ("CONSTRUCT { ?s ?p 1 } { ?s ?p ?o } LIMIT 9", "nothing"),
    ],
)
def test_what_a_query_fixes_of_its_answer(query, fixed):
    assert fixed_part(parse(query)) == fixed
