import random
from collections import Counter

import duckdb
import pyarrow
import pytest

import sqlssj
from sqlssj.checks.diff import pairs


def counts(result):
    return result.same, result.changed, result.missing, result.extra


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("(1, 'a'), (1, 'b')", "(1, 'b')", (1, 0, 1, 0)),
        ("(1, 'a'), (1, 'b')", "(1, 'b'), (1, 'a')", (2, 0, 0, 0)),
        ("(1, NULL), (2, 'b')", "(2, NULL)", (0, 1, 1, 0)),
        ("(NULL, 1), (2, 2)", "(NULL, 1), (3, 2)", (1, 0, 1, 1)),
    ],
)
def test_rows_count_as_a_multiset(table, engine, source, target, expected):
    result = sqlssj.diff(table("id, v", source), table("id, v", target), key="id", engine=engine)
    assert counts(result) == expected


@pytest.mark.parametrize(
    ("source", "target", "same"),
    [
        (f"{2**53 + 1}", f"{2**53}", False),
        (f"{2**53 + 1}", f"{2**53}::DOUBLE", False),
        (f"{2**53}", f"{2**53}::DOUBLE", True),
        ("12345678901234567.89", "'12345678901234567.88'", False),
        (f"{2**64 - 1}::UBIGINT", "-1::BIGINT", False),
        ("1.5::DECIMAL(38,37)", "1.5::DECIMAL(38,1)", True),
        ("'nan'::DOUBLE", "NULL::DOUBLE", False),
        ("'nan'::DOUBLE", "'nan'::FLOAT", True),
        ("'-0.0'::DOUBLE", "0::DOUBLE", True),
        ("'0.1'", "0.1::FLOAT", True),
        ("0.1::DOUBLE", "0.1::FLOAT", False),
        ("'1.10'", "'1.1'", True),
        ("'007'", "7", False),
        ("'TRUE'", "true", True),
        ("'true'", "1", True),
        ("true", "2", False),
        ("''", "NULL::VARCHAR", False),
        ("'SKU-0003-LOT-002'", "'SKU-0008-LOT-009'", False),
        ("DATE '2024-01-02'", "TIMESTAMP '2024-01-02 00:00:00'", True),
        ("TIMESTAMP '2024-01-02 10:00:00'", "TIMESTAMPTZ '2024-01-02 11:00:00+01'", True),
        ("'2024-01-02 00:00:00.000000001'::TIMESTAMP_NS", "TIMESTAMP '2024-01-02'", False),
        ("'2024-01-02 00:00:00'::TIMESTAMP_NS", "TIMESTAMPTZ '2024-01-02 00:00:00+00'", True),
        ("[1, 2]", "[1.0, 2.0]", True),
        ("[[1], [2]]", "[[1.0], [2.5]]", False),
        ("[]::INT[]", "NULL::INT[]", False),
        ("{'a': 1, 'b': 'x'}", "{'B': 'x', 'a': 1.0}", True),
        ("MAP {'a': 1, 'b': 2}", "MAP {'b': 2, 'a': 1}", True),
    ],
)
def test_values_are_compared_exactly_as_values_and_as_keys(table, source, target, same):
    tables = table("id, v", f"(1, {source})"), table("id, v", f"(1.0, {target})")
    assert counts(sqlssj.diff(*tables, key="id")) == (same, not same, 0, 0)
    assert counts(sqlssj.diff(*tables[::-1], key="v")) == (same, 0, not same, not same)


@pytest.mark.parametrize(
    ("source", "target", "options", "columns"),
    [
        ("id,v|1,007", "id,v|1,7", {}, {"v": 1}),
        ("id,v|1,1", "id,v|1,9", {"tolerance": "1e99"}, {"v": 0}),
        ("id,v|1,1.10|2,n/a|3,", "id,v|1,1.1|2,5|3,", {}, {"v": 1}),
        ("id,v|1,2024-01-02|2,soon", "id,v|1,2024-01-02|2,2024-01-03", {}, {"v": 1}),
        ("id;v|1;1,5|2;n/a", "id;v|1;1,5|2;2,5", {}, {"v": 1}),
        ("id,v,w|1,a,2", "\ufeffW,ID,V|2,1,a", {}, {"v": 0, "w": 0}),
        ("id,p,r|1,10.00,0.010", "id,p,r|1,10.004,0.014", {"tolerance": {"p": 0.005}}, {"p": 0, "r": 1}),  # noqa: E501
        ("id,v|1,1.1|2,1.11", "id,v|1,1.0|2,1.0", {"tolerance": 0.1}, {"v": 1}),
        ("id,v|1,100|2,100", "id,v|1,101|2,102", {"tolerance": {"v": "1%"}}, {"v": 1}),
        ("id,v|1,0|2,100", "id,v|1,0.5|2,101", {"tolerance": {"v": "0.5 or 1%"}}, {"v": 0}),
        ("id,v|1,1|2,n/a|3,x", "id,v|1,1.1|2,n/a|3,y", {"tolerance": {"v": 0.1}}, {"v": 1}),
        ("id,v|1,|2,1", "id,v|1,0|2,1", {"tolerance": {"v": 5}}, {"v": 1}),
        ("id,t|1,2024-01-01 00:00:00|2,2024-01-01", "id,t|1,2024-01-01T00:00:05Z|2,2024-01-02", {"tolerance": {"t": "5s"}}, {"t": 1}),  # noqa: E501
        ("id,t|1,2024-07-01 12:00", "id,t|1,2024-07-01T10:00:00Z", {"timezone": "Europe/Paris"}, {"t": 0}),  # noqa: E501
        ("id,v|1,Ann  Lee", "id,v|1,ann lee ", {"ignore_case": True, "ignore_spaces": True}, {"v": 0}),  # noqa: E501
        ("id,a,b|1,x,y", "id,c,b|1,x,z", {"rename": {"a": "c"}, "ignore": "b"}, {"a": 0}),
        ("id;v;d|1;1,5;25.12.2024", "id,v,d|1,1.50,2024-12-25", {}, {"v": 0, "d": 0}),
    ],
)  # fmt: skip
def test_options_say_what_counts_as_changed(csv, source, target, options, columns):
    result = sqlssj.diff(*csv(source, target), key="id", **options)
    assert (result.columns, result.missing, result.extra) == (columns, 0, 0)
    assert result.identical == (not any(columns.values()))


@pytest.mark.parametrize("extension", ["csv", "orc", "avro", "jsonl"])
def test_the_same_data_in_another_format_is_identical(tmp_path, extension):
    made = sqlssj.sql("""
        SELECT i AS id, i / 7 AS x, (i / 3)::FLOAT AS f, (i / 4)::DECIMAL(9,2) AS price,
            lpad(i::VARCHAR, 3, '0') AS code, if(i % 5 > 0, i % 2 = 0, NULL) AS flag,
            DATE '2024-01-01' + i::INT AS day, TIMESTAMP '2024-01-01' + to_milliseconds(i) AS at,
            ['a,b', '', 'say "x"', NULL][i % 4 + 1] AS note, NULL::DATE AS never
        FROM range(50) AS t(i)
    """)
    files = tmp_path / "a.parquet", tmp_path / f"b.{extension}"
    for file in files:
        made.write(file)
    result = sqlssj.diff(*files)
    assert (result.identical, result.same, result.key) == (True, 50, ["id"])
    assert sqlssj.accuracy(*files).matched == 50


def random_rows(pick):
    rows = [
        {"a": pick.choice([1, 2, 3, None]), "b": pick.choice("xyz"), "v": pick.choice([0, 5, None])}
        for _ in range(pick.choice([0, 8, 60, 60]))
    ]
    return pyarrow.Table.from_pylist(
        rows, pyarrow.schema({"a": "int64", "b": "string", "v": "int64"})
    )


@pytest.mark.parametrize("seed", range(8))
def test_counts_match_multiset_arithmetic(seed, engine):
    pick = random.Random(seed)
    tables = random_rows(pick), random_rows(pick)
    source, target = (Counter(tuple(row.values()) for row in each.to_pylist()) for each in tables)
    width = seed % 3 + 1
    lost, found = (
        Counter(row[:width] for row in rest.elements())
        for rest in (source - target, target - source)
    )
    expected = [(source & target), lost & found, lost - found, found - lost]
    tolerance = {"v": 1} if seed > 4 and width < 3 else None  # too small to change the answer
    result = sqlssj.diff(*tables, key=["a", "b", "v"][:width], tolerance=tolerance, engine=engine)
    assert counts(result) == tuple(each.total() for each in expected)
    assert result.count() == sum(counts(result)[1:])


@pytest.mark.parametrize("key", ["i", "'k' || i", "TIMESTAMP '2024-01-01' + to_seconds(i)"])
def test_large_tables_are_joined_a_half_at_a_time(tmp_path, monkeypatch, key):
    monkeypatch.setattr(pairs, "LEAST_ROWS_TO_HALVE", 10)
    monkeypatch.setattr(pairs, "_SAMPLE_PERCENT", 100)
    files = tmp_path / "a.parquet", tmp_path / "b.parquet"
    for file, value, rows in zip(files, ("0", "i % 2"), ("0, 100", "3, 104"), strict=True):
        made = f"SELECT if(i = 51, NULL, {key}) AS id, {value} AS v FROM range({rows}) AS t(i)"
        sqlssj.sql(made).write(file)
    result = sqlssj.diff(*files, key="id")
    assert "upper_differences" in [step.step for step in result.stats.steps]
    assert counts(result) == (48, 49, 3, 4)


@pytest.mark.parametrize(
    ("ids", "repeated"),
    [(f"({-(2**63)}), (-1), (63), (64), ({2**63 - 1}), (NULL)", 0), ("(-1), (63), (63)", 1)],
)
def test_repeats_of_integer_keys_are_seen(table, engine, ids, repeated):
    rows = table("id", ids)
    result = sqlssj.diff(rows, rows, key="id", engine=engine)
    assert (result.repeated_keys["source"], result.same) == (repeated, len(rows))


def test_repeats_pair_up_under_a_tolerance(csv, engine):
    files = csv("id,v|1,1.0|1,1.1|2,5|2,9", "id,v|1,1.1|1,1.2|2,9.1")
    result = sqlssj.diff(*files, key="id", tolerance=0.1, engine=engine)
    assert counts(result) == (3, 0, 1, 0)
    assert result.repeated_keys == {"source": 2, "target": 1}


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("name,user_id|a,1|b,2", ["user_id"]),
        ("shop,day,sales|a,2024-01-01,1.5|a,2024-01-02,2.5|b,2024-01-01,3.5", ["shop", "day"]),
        ("name,n|a,1|a,1", []),
    ],
)
def test_a_key_is_found_or_whole_rows_are_compared(csv, engine, text, key):
    result = sqlssj.diff(*csv(text, text), engine=engine)
    assert (result.key, result.identical) == (key, True)


def test_a_found_key_is_one_that_pairs_rows(csv, engine):
    files = csv("loaded,name|2024-01-01,a|2024-01-02,b", "loaded,name|2025-01-01,a|2025-01-02,b")
    result = sqlssj.diff(*files, engine=engine)
    assert (result.key, result.columns) == (["name"], {"loaded": 2})


def test_differences_come_as_rows_and_examples(csv, engine):
    result = sqlssj.diff(
        *csv("id,v,w|1,a,1|2,b,2|3,c,3", "id,v,w|1,a,1|2,x,2|4,d,4"), engine=engine
    )
    assert sorted(result.pl().rows()) == [
        ("changed", "2", "v", "b", "x", "2", "2"),
        ("extra", "4", None, None, "d", None, "4"),
        ("missing", "3", None, "c", None, "3", None),
    ]
    assert result.to_dict()["examples"] == {
        "v": [{"key": {"id": "2"}, "source": "b", "target": "x"}]
    }


def test_a_column_on_one_side_makes_the_tables_differ(csv):
    result = sqlssj.diff(*csv("id,a|1,x", "id,b|1,x"))
    assert (result.schema.only_in_source, result.schema.only_in_target) == (["a"], ["b"])
    assert (result.same, result.identical) == (1, False)


def test_empty_tables_work(csv):
    assert counts(sqlssj.diff(*csv("id,v", "id,v"))) == (0, 0, 0, 0)
    assert counts(sqlssj.diff(*csv("id,v", "id,v|1,2"), key="id", tolerance=1)) == (0, 0, 0, 1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tolerance": {"prise": 1}}, "Did you mean 'price'"),
        ({"tolerance": {"price": "5s"}}, "does not suit 'price'"),
        ({"tolerance": {"price": "-1"}}, "takes an amount"),
        ({"tolerance": {"id": 1}, "key": "id"}, "in the key"),
        ({"key": "idd"}, "Did you mean 'id'"),
        ({"ignore": "dya"}, "Did you mean 'day'"),
        ({"timezone": "Europe/Pariss"}, "Europe/Paris"),
    ],
)
def test_a_bad_option_names_its_fault(csv, options, words):
    with pytest.raises(sqlssj.UsageError, match=words):
        sqlssj.diff(*csv(*["id,price,day|1,2.5,2024-01-01"] * 2), **options)


def test_incomparable_types_are_refused(table):
    with pytest.raises(sqlssj.UsageError, match=r"Cannot compare 'v'.*INTEGER.*DATE.*--ignore"):
        sqlssj.diff(table("v", "(1)"), table("v", "(DATE '2024-01-01')"))


def test_checks_leave_a_callers_connection_as_it_was(csv):
    con, files = duckdb.connect(), csv("id,v|1,2", "id,v|1,3")
    assert sqlssj.diff(*files, connection=con).changed == 1
    assert sqlssj.accuracy(*files, connection=con).miss == 1
    assert con.sql("SHOW ALL TABLES").fetchall() == []
