"""Small cases whose answers follow from the specification, and that engines get wrong."""

import pytest

import sqlssj
from tests.sparql.generating import PROLOGUE

RING = ":a :up :b . :b :up :c . :c :up :a ."
SCORES = ':a :n 1, 2 . :b :n 2.5, 1e1 . :c :n "x", 3 . :d :m 1 .'
GRAPHS = ":a :p 1 . :g { :a :p 1, 2 . :a :q 3 } :h { :a :p 2 . :b :q 4 }"
TRUE, FALSE = '"true"^^<boolean>', '"false"^^<boolean>'


def integer(n):
    return f'"{n}"^^<integer>'


@pytest.mark.parametrize(
    ("data", "query", "rows"),
    [
        (':a :n "007"^^xsd:int, 7 .', "SELECT ?o {:a :n ?o}", ['"007"^^<int>', integer(7)]),
        (':a :n "007"^^xsd:int . :b :n 7 .', "SELECT ?s {?s :n 7}", ["<b>"]),
        (':a :n "007"^^xsd:int . :b :n 7 .', "SELECT ?s {?s :n ?n FILTER(?n = 7)}", ["<a>", "<b>"]),
        (":a :n 07 . :b :m 7.0 .", "SELECT ?s {?s :n ?x . ?t :m ?y FILTER(?x = ?y)}", ["<a>"]),
        (
            ":a :n 07; :k 2 . :b :n 7; :k 1 .",
            "SELECT ?s {?s :n ?n; :k ?k} ORDER BY ?n ?k",
            ["<b>", "<a>"],
        ),
        (':a :n "x", "x"^^xsd:string .', "SELECT ?o {:a :n ?o}", ['"x"']),
        (":a :k 1; :v 5 .", "SELECT ?v {?s :k ?k OPTIONAL {{?s :v ?v FILTER(?k=1)}}}", ["-"]),
        (
            ":a :age 10; :pet :x . :b :age 30; :pet :y .",
            "SELECT ?s ?p {?s :age ?n OPTIONAL {?s :pet ?p FILTER(?n>18)}}",
            ["<a> -", "<b> <y>"],
        ),
        (":a :p :x; :q :y .", "SELECT ?o {:a !:p ?o}", ["<y>"]),
        (RING, "SELECT ?x {:a :up* ?x}", ["<a>", "<b>", "<c>"]),
        (RING, "SELECT ?x {:absent :up* ?x}", ["<absent>"]),
        (RING, "SELECT ?x {?x :up+ ?x}", ["<a>", "<b>", "<c>"]),
        (RING, "SELECT ?x {:a (:up|:up)/^:up ?x}", ["<a>", "<a>"]),
        (RING, "SELECT ?x {?x :up ?y FILTER(false)}", []),
        (RING, "SELECT ?x ?X {?x :up ?X} ORDER BY DESC(?X) LIMIT 1", ["<b> <c>"]),
        (RING, "SELECT DISTINCT ?p {?s ?p ?o} ORDER BY ?o", ["<up>"]),
        (RING, "SELECT ?x {?x :up ?y} ORDER BY ?y OFFSET 1", ["<a>", "<b>"]),
        (
            RING,
            "SELECT ?x { {SELECT ?x {?x :up ?y} ORDER BY DESC(STR(?y))} }",
            ["<b>", "<a>", "<c>"],
        ),
        (
            SCORES,
            "SELECT (GROUP_CONCAT(?n) AS ?all) { {SELECT ?n {?s :n ?n} ORDER BY DESC(?n)} }",
            ['"x 1e1 3 2.5 2 1"'],
        ),
        (":a :p -1.5 .", "SELECT ?s {?s ?p -1.5}", ["<a>"]),
        (':a :p "x\\ty" .', 'SELECT ?s {?s :p "x\ty"}', ["<a>"]),
        (":a :p 1 .", "ASK {" + "?s :p ?o . " * 100 + "}", [TRUE]),
        ("", "SELECT (COUNT(*) AS ?n) {?s ?p ?o}", [integer(0)]),
        ("", "SELECT ?s (COUNT(*) AS ?n) {?s ?p ?o} GROUP BY ?s", []),
        ("", "SELECT * {?s :p* ?o}", []),
        (
            SCORES,
            "SELECT ?s (SUM(?n) AS ?t) {?s :n ?n} GROUP BY ?s",
            [f"<a> {integer(3)}", '<b> "12.5"^^<double>', "<c> -"],
        ),
        (SCORES, "SELECT (MIN(?n) AS ?a) (MAX(?n) AS ?b) {?s :n ?n}", [f'{integer(1)} "x"']),
        (SCORES, "SELECT (AVG(?n) AS ?x) {:a :n ?n}", ['"1.5"^^<decimal>']),
        (SCORES, "SELECT (SUM(DISTINCT ?n) AS ?x) {?s :n|:m ?n FILTER(?n < 2)}", [integer(1)]),
        (SCORES, "SELECT ?s {?s :n ?n} GROUP BY ?s HAVING(MAX(?n) > 5)", ["<b>"]),
        (
            SCORES,
            "SELECT (COUNT(DISTINCT ?s) AS ?a) (COUNT(?m) AS ?b) {?s ?p ?o OPTIONAL {?s :m ?m}}",
            [f"{integer(4)} {integer(1)}"],
        ),
        (GRAPHS, "SELECT ?o FROM :g FROM :h {:a :p ?o}", [integer(1), integer(2)]),
        (GRAPHS, "SELECT ?g {GRAPH ?g {?s :p 2; :q ?x}}", ["<g>"]),
        (GRAPHS, "SELECT ?g FROM NAMED :h {GRAPH ?g {}}", ["<h>"]),
        (RING, "SELECT ?s FROM :a {?s ?p ?o}", []),
        (':a :p [ :q "x" ], :b . :b :q "y" .', "DESCRIBE :b", ['<b> <q> "y"']),
    ],
)
def test_answers(data, query, rows, answer, engine):
    assert answer(data, query, engine=engine) == rows


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 / 0", "-"),
        ("1e0 / 0", '"INF"^^<double>'),
        ("1 / 3", '"0.333333333333333333"^^<decimal>'),
        ("0.1 + 0.2 = 0.3", TRUE),
        ("9007199254740993 = 9007199254740992", FALSE),
        ("9223372036854775807 + 1", integer(2**63)),
        ("ROUND(-2.5)", '"-2"^^<decimal>'),
        ('"NaN"^^xsd:double = "NaN"^^xsd:double', FALSE),
        ('xsd:integer("1.6")', "-"),
        ("xsd:integer(1.6)", integer(1)),
        ("xsd:byte(200)", "-"),
        ('xsd:date("2023-02-29")', "-"),
        ("xsd:string(1.0e7)", '"1.0E7"'),
        ('"2020-01-01T01:00:00+01:00"^^xsd:dateTime = "2020-01-01T00:00:00Z"^^xsd:dateTime', TRUE),
        ("1 / 0 || true", TRUE),
        ("1 / 0 && true", "-"),
        ('STRLEN("😀é")', integer(2)),
        ('SUBSTR("hello"@en, 0, 3)', '"he"@en'),
        ('REGEX("é", "^\\\\w$")', TRUE),
        ('REGEX("abab", "(ab)\\\\1")', TRUE),
        ('REGEX("a", "(")', "-"),
        ('REPLACE("abab", "(ab)\\\\1", "[$1]")', '"[ab]"'),
        ('REPLACE("a.b", ".", "$", "q")', '"a$b"'),
        ('SUBSTR(SHA384("abc"), 1, 8)', '"cb00753f"'),
        ('STRDT("01", xsd:integer) + 1', integer(2)),
        ("NOW() = NOW() && YEAR(NOW()) > 2000", TRUE),
        ("RAND() + 1 < 2 && STRUUID() != STRUUID()", TRUE),
        ("CONCAT(\"it's \", '\"; --\\u0000')", '"it\'s \\"; --\\u0000"'),
    ],
)
def test_expressions(expression, value, answer):
    assert answer(RING, f"SELECT ({expression} AS ?x) {{}}") == [value]


def test_a_random_value_is_drawn_for_each_solution(answer):
    query = "SELECT (COUNT(DISTINCT ?r) AS ?n) {?s :up ?o BIND(RAND() AS ?r) FILTER(?r = ?r)}"
    assert answer(RING, query) == [integer(3)]


def test_describe_follows_blank_nodes(stores_of):
    for store in stores_of(":a :p [ :q [ :r 1 ] ], :b . :b :q 2 ."):
        assert store.query(PROLOGUE + "DESCRIBE :a").count() == 4


def test_the_default_graph_can_be_chosen(answer):
    query = "SELECT ?o {:a :p ?o}"
    assert answer(GRAPHS, query) == [integer(1)]
    assert answer(GRAPHS, query, default_graph="http://e/h") == [integer(2)]
    assert answer(GRAPHS, query, union_graph=True) == [integer(1), integer(2)]


def test_counting_over_an_optional_makes_no_more_rows_than_it_reads(stores_of):
    data = "".join(f":c{n} a :City . :s{n} :in :c{n - n % 3} .\n" for n in range(10_000))
    query = "SELECT ?c (COUNT(?s) AS ?n) {?c a :City OPTIONAL {?s :in ?c}} GROUP BY ?c"
    for store in stores_of(data):
        result = store.query(PROLOGUE + query)
        assert dict(result.pl()["n"].value_counts().rows()) == {0: 6666, 3: 3333, 1: 1}
        assert result.cost().intermediate_rows < 20_000


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("INSERT DATA { :a :b :c }", "INSERT is SPARQL Update"),
        ("SELECT * { SERVICE :s { ?a ?b ?c } }", "SERVICE .* is not supported"),
        ("SELECT *\n{ ?a ?b }", r"line 3, column 9: unexpected '}'.*\n  \{ \?a \?b }\n {10}\^"),
        ("SELECT * { ?a foaf:name ?b }", "the prefix foaf: is not declared"),
        ("SELECT (:f(1) AS ?x) {}", "Unknown function <http://e/f>"),
    ],
)
def test_refusals_name_their_cause(query, message, answer):
    with pytest.raises(sqlssj.UsageError, match=message):
        answer(RING, query)
