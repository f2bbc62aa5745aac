"""Every shape that the planner can pick, against a nested loop over all pairs of rows."""

import logging
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow
import pytest

import sqlssj
from sqlssj.checks.accuracy import rounds
from tests.splitting import SplittingRunner

# `==` marks the equalities in which NULL matches NULL. S. and T. are the two sides.
RULES = [
    ("lookup", "S.k == T.k AND upper(S.name) == upper(T.name)"),
    ("lookup", "S.n + 1 == T.n AND S.x > 0 AND T.name <> 'a'"),
    ("lookup", "NOT (S.k <> T.k OR S.n <> T.n)"),
    ("lookup", "S.n > 3"),
    ("lookup", "S.n == T.n OR (S.name == T.name AND S.k == T.k) OR S.x IS NULL"),
    ("lookup", "S.n IN (T.n, T.k)"),
    ("extremes", "S.k == T.k AND S.x < T.x"),
    ("extremes", "S.name >= T.name AND T.n > 30"),
    ("extremes", "S.k == T.k AND S.x - T.x <= -15"),
    ("extremes", "S.n == T.n AND S.k <> T.k"),
    ("extremes", "S.n == T.n AND S.k IS DISTINCT FROM T.k"),
    ("bands", "S.k == T.k AND abs(S.x - T.x) <= 0.5"),
    ("bands", "abs(T.price - S.price) < 0.1"),
    ("bands", "S.k == T.k AND 1 >= abs(S.n - T.n) AND S.name <> 'b'"),
    ("bands", "S.k == T.k AND (abs(S.x - T.x) <= 0.1 OR S.name == T.name)"),
    ("bands", "NOT (abs(S.n - T.price) > 0.3)"),
    ("nearest", "S.k == T.k AND abs(S.big - T.big) <= 1"),
    ("nearest", "S.k == T.k AND abs(S.x - T.x) <= 0"),
    ("nearest", "S.k == T.k AND abs(S.x - T.x) <= 0.05 * abs(S.x)"),
    ("nearest", "S.k == T.k AND abs(S.price - T.price) / S.price <= 0.02"),
    ("nearest", "S.k == T.k AND abs(S.day - T.day) <= 1"),
    ("nearest", "abs(date_diff('minute', S.moment, T.moment)) <= 2"),
    ("nearest", "S.k == T.k AND abs(epoch(S.moment - T.moment)) < 600"),
    ("staircase", "S.k == T.k AND T.x BETWEEN S.x - 0.5 AND S.x + 0.2"),
    ("staircase", "S.k == T.k AND S.n BETWEEN T.n AND T.n + T.k"),
    ("staircase", "S.k == T.k AND S.x < T.x AND S.n < T.n"),
    ("staircase", "S.name > T.name AND S.x >= T.x + 12"),
    ("staircase", "T.moment BETWEEN S.moment AND S.moment + INTERVAL 3 MINUTE"),
    ("grid", "abs(S.x - T.x) <= 0.5 AND abs(S.n - T.n) <= 2"),
    ("grid", "S.k == T.k AND abs(S.x - T.x) <= 0.05 * abs(T.x)"),
    ("grid", "abs(S.x - T.x) <= 0.1 * abs(S.x) AND levenshtein(S.name, T.name) <= 1"),
    ("grid", "S.k == T.k AND S.price - T.price BETWEEN 0.1 AND 0.6"),
    ("grid", "T.n BETWEEN S.n AND S.n + S.k AND S.x BETWEEN T.x - 2 AND T.x + 1"),
    ("grid", "S.moment - T.moment BETWEEN -INTERVAL 1 MINUTE AND INTERVAL 5 MINUTE"),
    ("grid", "abs(date_diff('day', S.day, T.day)) <= 1 AND S.name < T.name"),
    ("grid", "abs(S.price - T.price) / T.price <= 0.01 AND T.price > 0"),
    ("grid", "abs(S.price - T.price) <= 0.03 * greatest(abs(S.price), abs(T.price))"),
    ("grid", "S.k == T.k AND abs(S.n / T.x - 1) < 0.1"),
    ("grid", "round(abs(S.x - T.x)) <= 0 AND S.name < T.name"),
    ("nearest", "S.k == T.k AND round(abs(S.x - T.x), 1) <= 0.2"),
    ("all pairs", "abs(S.x - T.x) / greatest(abs(S.x), abs(T.x)) <= 0.01 OR S.n * T.n = 1"),
    ("all pairs", "S.k == T.k AND levenshtein(S.name, T.name) < 1"),
    ("all pairs", "CASE WHEN S.k > 0 THEN S.n == T.n ELSE S.name == T.name END"),
    ("all pairs", "S.n * T.n = 36"),
]


def rows(seed, count=90):
    pick = random.Random(seed)

    def column(value, type):
        return pyarrow.array(
            [None if pick.random() < 0.08 else value() for _ in range(count)], type
        )

    odd = [float("nan"), float("inf"), float("-inf"), -0.0]
    start = datetime(2024, 1, 1)
    return pyarrow.table({
        "row": range(count),
        "k": column(lambda: int(pick.expovariate(0.8)), pyarrow.int64()),
        "n": column(lambda: pick.randrange(-5, 40), pyarrow.int32()),
        "big": column(lambda: 2**60 + pick.randrange(60), pyarrow.int64()),
        "x": column(lambda: pick.choice(odd) if pick.random() < 0.05
                    else pick.randrange(-100, 100) / 10, pyarrow.float64()),
        "price": column(lambda: Decimal(pick.randrange(-20, 200)) / 10, pyarrow.decimal128(6, 1)),
        "name": column(lambda: "".join(pick.choices("abAc", k=pick.randrange(4))), "string"),
        "day": column(lambda: date(2024, 1, 1) + timedelta(pick.randrange(99)), pyarrow.date32()),
        "moment": column(lambda: start + timedelta(seconds=pick.randrange(40_000)),
                         pyarrow.timestamp("us")),
    })  # fmt: skip


def spelt(rule):
    return rule.replace("S.", "source.").replace("T.", "target.")


def nested_loop(source, target, rule):
    """The numbers of the missed rows. In an aggregate, the rule cannot become a join condition."""
    condition = spelt(rule).replace("==", "IS NOT DISTINCT FROM")
    with duckdb.connect(config={"threads": 1}) as con:
        con.register("source", source)
        con.register("target", target)
        query = f"SELECT source.row, bool_or({condition}) FROM source, target GROUP BY 1 ORDER BY 1"
        return [row for row, matched in con.sql(query).fetchall() if not matched]


def shapes(result):
    return " ".join(str(v) for name, v in result.stats.plan.items() if name.endswith("shape"))


@pytest.fixture
def no_group_is_small(monkeypatch):
    monkeypatch.setattr(rounds, "FEW_COMPARISONS", 0)
    monkeypatch.setattr(rounds, "FEW_COMPARISONS_A_ROW", 0)


@pytest.mark.parametrize(("shape", "rule"), RULES)
def test_each_shape_finds_what_a_nested_loop_finds(shape, rule, engine, no_group_is_small):
    seed = f"{rule} {engine == 'local'}"
    source, target = rows(seed + "source"), rows(seed + "target")
    expected = nested_loop(source, target, rule)
    result = sqlssj.accuracy(source, target, rule=spelt(rule), engine=engine, threads=1)
    assert shape in shapes(result)
    assert sorted(result.arrow()["row"].to_pylist()) == expected
    assert (result.total, result.miss) == (len(source), len(expected))


@pytest.mark.parametrize("seed", range(12))
def test_random_combinations_find_what_a_nested_loop_finds(seed, request):
    pick = random.Random(seed)
    first, second, third = (rule for _, rule in pick.sample(RULES, 3))
    rule = pick.choice(["({}) AND ({}) OR ({})", "({}) AND (({}) OR NOT ({}))"])
    rule = rule.format(first, second, third)
    if seed % 3:
        request.getfixturevalue("no_group_is_small")
    source, target = rows(seed), rows(-seed - 1)
    engine = SplittingRunner(seed // 2) if seed in (2, 4, 10) else "local"
    result = sqlssj.accuracy(source, target, rule=spelt(rule), engine=engine, threads=1)
    assert sorted(result.arrow()["row"].to_pylist()) == nested_loop(source, target, rule)


@pytest.mark.parametrize("rule", [RULES[place][1] for place in (0, 11, 22, 27, 28)])
def test_empty_tables_work(rule, engine):
    full, empty = rows(1), rows(1, 0)
    assert sqlssj.accuracy(full, empty, rule=spelt(rule), engine=engine).matched == 0
    nothing = sqlssj.accuracy(empty, full, rule=spelt(rule), engine=engine)
    assert (nothing.total, nothing.matched_fraction, nothing.passed) == (0, 1.0, True)


def test_an_infinite_margin_is_tested_as_written(table, no_group_is_small):
    source = table("row, x", "(0, 'inf'::DOUBLE), (1, '-inf'), (2, 'nan'), (3, 9)")
    target = table("x", "('inf'::DOUBLE), ('-inf'), (1)")
    rule = "abs(S.x - T.x) <= 0.1 * abs(S.x)"
    missed = sqlssj.accuracy(source, target, rule=spelt(rule)).arrow()["row"].to_pylist()
    assert missed == nested_loop(source, target, rule) == [3]


def one_group(count, **columns):
    items = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
    return duckdb.sql(f"SELECT 1 AS id, {items} FROM range({count}) AS t(i)").to_arrow_table()


def test_small_groups_are_searched_pair_by_pair():
    result = sqlssj.accuracy(rows(1), rows(2), rule=spelt(RULES[11][1]), stats=True)
    assert result.stats.plan["group by"] == "source.k = target.k"
    assert result.stats.plan["shape"] == "pairs"
    assert "pairs within groups" in result.stats.plan["sizes"]


def test_crowded_cells_are_thinned_out_by_samples(caplog):
    crowd = one_group(5000, x="if(i = 0, 99, i / 5000)", y="if(i = 0, 99, i * 7 % 5000 / 5000)")
    rule = spelt("S.id = T.id AND abs(S.x - T.x) <= 2 AND abs(S.y - T.y) <= 2")
    result = sqlssj.accuracy(crowd, crowd, rule=rule)
    assert (shapes(result), result.miss, caplog.text) == ("grid", 0, "")


def test_a_quadratic_rule_says_so_before_it_runs(caplog):
    names = one_group(700, name="'n' || i")
    with caplog.at_level(logging.WARNING, "sqlssj"):
        rule = "levenshtein(source.name, target.name) < 2"
        result = sqlssj.accuracy(names, names, rule=rule, defer=True)
    assert "quadratic" in caplog.text and "490,000 comparisons" in caplog.text
    assert not any(step.step.startswith("unmatched") for step in result.stats.steps)
    assert result.miss == 0
