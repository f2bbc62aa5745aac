"""What a rule means, and what a bad one says."""

import random

import pytest

import sqlssj
from sqlssj.checks.accuracy.syntax import MOST_CHARACTERS, MOST_DEPTH


@pytest.mark.parametrize(
    ("source", "target", "rule", "matched"),
    [
        ("v|1.1", "v|1.0", "abs(source.v - target.v) <= 0.1", 1),
        ("v|1.10|2", "v|1.1|2.0", "source.v = target.v", 2),
        ("v|007|8", "v|7|8", "source.v = target.v", 1),
        ("v|9|11", "v|10", "source.v < target.v", 1),
        ("v|9|11", "v|10", "greatest(source.v, target.v) = 10", 1),
        ("v|123|45", "v|12", "substr(source.v, 1, 2) = target.v", 1),
        ("v|1.5|2.25", "v|1.5x", "source.v || 'x' = target.v", 1),
        ("v|1.10", "v|1.1", "source.v::VARCHAR = target.v::VARCHAR", 0),
        ("v|1.3|1.25", "v|1", "source.v = '1.25'", 1),
        ("v|7|8", "v|1", "source.v IN ('007', '8')", 1),
        ("v|1.0|n/a|x|9", "v|1.2|n/a", "abs(source.v - target.v) <= 0.2", 2),
        ("k,v|1,|2,5", "k,v|1,|2,", "source.k = target.k AND source.v = target.v", 1),
        ("k,v|1,|2,5", "k,v|1,|2,", "abs(source.v - target.v) <= 1", 0),
        ("k,v|1,|2,a", "k,v|1,b", "coalesce(source.v, '') <> coalesce(target.v, '')", 2),
        ("k,v|1,|2,5", "k,v|1,0.0", "coalesce(source.v, 0) = target.v", 1),
        ("d|25/12/2024|01/02/2024", "d|2024-02-01", "source.d = target.d", 1),
        ("d|25/12/2024|01/02/2024", "d|2024-02-01", "source.d > '2024-06-01'", 1),
        ("k,d|1,", "k,d|1,2024-02-01", "target.d <= source.d + INTERVAL 1 DAY", 0),
        ("k;v|1;1,5", "k,v|1,1.4", "source.v::DOUBLE > target.v", 1),
        ("a,b|1,x|1,y", "a,b|1.0,x", "(source.a, source.b) = (target.a, target.b)", 1),
        ("v|Ab|c", "v|aB", "source.v COLLATE NOCASE = target.v", 1),
        ("v|Ab|c", "v|ab", "source.v.lower() = target.v", 1),
        ("v|a b|c", "v|b", "list_bool_or([w = target.v FOR w IN split(source.v, ' ')])", 1),
        ("v|1|2", "v|2", "source.v = target.v OR NULL", 1),
        ("a|1|2", "b|2", "a = b -- unqualified", 1),
        ('Order,"a""b"|1,x', 'ORDER,"a""b"|1,x', 'SOURCE."order" = target.Order AND source."a""b" = target."a""b"', 1),  # noqa: E501
        ("t,v|n,1|w,x", "t,v|n,1", "source.t = 'n' AND CAST(source.v AS INT) = target.v", 1),
        ("t,v|n,1|w,x", "t,v|n,1", "CASE WHEN source.t = 'n' THEN source.v::INT = target.v END", 1),
    ],
)  # fmt: skip
def test_text_is_compared_as_what_it_spells(csv, source, target, rule, matched):
    assert sqlssj.accuracy(*csv(source, target), rule=rule).matched == matched


@pytest.mark.parametrize(
    ("source", "target", "rule", "matched"),
    [
        (f"({2**53 + 1})", f"({2**53}::DOUBLE)", "source.v = target.v", 0),
        ("('007')", "(7)", "source.v = target.v", 0),
        ("('')", "(NULL::VARCHAR), ('a')", "source.v = target.v", 0),
        ("(1::UINTEGER)", "(2::UINTEGER)", "abs(source.v - target.v) <= 1", 1),
        ("({'a': 1})", "({'a': 1.0})", "source.v.a = target.v.a", 1),
        ("(NULL::INT), (1)", "(1)", "source.v = 1 OR NOT source.v = 1", 1),
    ],
)
def test_typed_values_are_compared_exactly(table, source, target, rule, matched):
    assert sqlssj.accuracy(table("v", source), table("v", target), rule=rule).matched == matched


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("source.id = = target.id", r"syntax error(.|\n)*\n +\^"),
        ("source.idd = target.id", "no column 'idd'. Did you mean 'id'"),
        ("src.id = target.id", "named source and target, not 'src'"),
        ("id = id", "both tables have 'id'"),
        ("source.id = target.day", "Cannot compare 'id'.*'day'"),
        ("source.id < target.name", r"source.id < target.name.*target.name is text"),
        ("abs(source.name - target.name) < 1", "source.name is text"),
        ("source.id + target.id", "BIGINT, where a condition is needed"),
        ("uper(source.name) = target.name", "uper"),
        ("sum(source.id) = target.id", "aggregate"),
        ("source.id IN (SELECT 1)", "subquery"),
        ("source.id = target.id, source.name = target.name", "one expression"),
        ("true FROM range(3)", "one expression"),
        ("true; SELECT 1", "one expression"),
        ("random() < 0.5", "no fixed value"),
        (" ", "empty"),
        ("abs(" * (MOST_DEPTH + 1) + "1" + ")" * (MOST_DEPTH + 1), "nested"),
        ("true" + " " * MOST_CHARACTERS, "limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_rule_names_its_fault(csv, rule, words):
    files = csv(*["id,name,day|1,ann,2024-01-01"] * 2)
    with pytest.raises(sqlssj.UsageError, match=words):
        sqlssj.accuracy(*files, rule=rule)


def test_a_value_that_a_cast_rejects_is_named(csv):
    with pytest.raises(sqlssj.InputError, match=r"fails on a value.*'x'.*TRY_CAST"):
        sqlssj.accuracy(*csv("v|1|x", "v|1"), rule="source.v::INT = target.v")


def test_with_no_rule_every_source_column_is_compared(csv, engine):
    files = csv("id,Name,old|1,a,x|1,a,x|2,b,y", "NAME,id,more|a,1,p|B,2,q")
    lacking = sqlssj.accuracy(*files, min_fraction=0, engine=engine)
    assert (lacking.passed, lacking.missing_columns, lacking.matched) == (False, ["old"], 2)
    assert sqlssj.accuracy(*files, ignore="old", ignore_case=True, engine=engine).passed


def test_groups_come_with_the_least_accurate_first(csv, engine):
    files = csv("id,total|1,x|2,y|3,y|4,|4,", "id|1|2")
    result = sqlssj.accuracy(*files, rule="source.id = target.id", by="total", engine=engine)
    assert [tuple(group.values()) for group in result.groups] == [
        (None, 2, 0, 2, 0.0),
        ("y", 2, 1, 1, 0.5),
        ("x", 1, 1, 0, 1.0),
    ]
    assert (result.total, result.matched) == (5, 2)


def test_the_least_fraction_is_exact(csv):
    files = csv("|".join(["id", *map(str, range(100))]), "|".join(["id", *map(str, range(55))]))
    assert sqlssj.accuracy(*files, min_fraction=0.55)
    assert not sqlssj.accuracy(*files, min_fraction=0.5500001)


def expression(pick, depth):
    if depth == 0:
        columns = [f"{side}.{name}" for side in ("source", "target") for name in "abcd"]
        return pick.choice(
            [*columns * 2, "1", "0.5", "'x'", "NULL", "INTERVAL 1 DAY", "[1]", "true"]
        )
    forms = [
        "({} = {})", "({} <> {})", "({} < {})", "({} AND {})", "({} OR {})", "(NOT {})",
        "({} - {})", "({} / {})", "(abs({} - {}) <= {})", "({} BETWEEN {} AND {})",
        "({} IN ({}, {}))", "coalesce({}, {})", "upper({})", "({})::INT", "({} IS NULL)",
        "CASE WHEN {} THEN {} END", "({}, {})", "({} IS DISTINCT FROM {})", "({})[1:{}]",
        "list_transform([{}], lambda x: x = {})", "{{'f': {}}}.f", "({} COLLATE NOCASE)",
    ]  # fmt: skip
    return pick.choice(forms).format(*(expression(pick, pick.randrange(depth)) for _ in range(3)))


def fuzz(tables, seed, rules):
    """How many of some random rules, a third of them damaged, ran."""
    pick, ran = random.Random(seed), 0
    for _ in range(rules):
        rule = expression(pick, 3)
        if pick.random() < 0.3:
            place = pick.randrange(len(rule))
            junk = pick.choice(["(", "'", '"', "\0", "\ud800", "é", ";", "--", "*", "?", ".", ""])
            rule = rule[:place] + junk + rule[place + pick.randrange(3) :]
        try:
            ran += sqlssj.accuracy(*tables, rule=rule, threads=1).total == 2
        except sqlssj.SqlssjError as error:
            assert "INTERNAL" not in str(error) and "probe" not in str(error), rule
    return ran


def test_random_rules_run_or_raise_our_own_errors(table):
    rows = table("a, b, c, d", "(1, 'x', '1.5', NULL), (2, '3', '2', NULL)")
    assert fuzz([rows, rows], seed=1, rules=120) > 15
