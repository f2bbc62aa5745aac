"""The files in queries/checks, and exported scripts, in the stock shell."""

from decimal import Decimal
from pathlib import Path

import pytest

import sqlssj
from sqlssj.quoting import literal

ROOT = Path(__file__).parents[2]
ORDERS, MIGRATED = (ROOT / "examples" / "checks" / f"{n}.csv" for n in ("orders", "migrated"))
WITHIN = "source.order_id = target.order_id AND abs(source.price - target.price) <= 0.004"


@pytest.fixture
def job(shell):
    def run(name, source=ORDERS, target=MIGRATED, **variables):
        variables |= {"source": source, "target": target}
        before = "".join(f"SET VARIABLE {k} = {literal(v)};" for k, v in variables.items())
        done = shell(ROOT / "queries" / "checks" / f"{name}.sql", before)
        assert done.code == 0, done.err
        return done.rows[1:]

    return run


@pytest.mark.parametrize("options", [{}, {"rule": WITHIN}, {"ignore": "zip,price"}])
def test_the_accuracy_file_agrees_with_python(job, options):
    result = sqlssj.accuracy(ORDERS, MIGRATED, **options)
    assert job("accuracy", **options)[0][:3] == [str(n) for n in (6, result.matched, result.miss)]
    assert sorted(row[0] for row in job("missed_rows", **options)) == list(result.pl()["order_id"])


def test_null_matches_null_only_across_the_tables(job, csv):
    files = csv("k,a,b|1,,|2,x,x", "k,a|1,|2,x")
    assert job("accuracy", *files, rule="upper(source.a) = upper(target.a)")[0][1] == "2"
    assert job("accuracy", *files, rule="source.a = source.b AND source.k = target.k")[0][1] == "1"


def test_the_tolerance_file_finds_the_nearest_values(job, csv):
    files = csv("id,v|1,1.1|1,5|1,8.95|,3|2,", "id,v|1,1.0|1,9|,3|2,")
    found = job("accuracy_within", *files, key="id", value="v", tolerance=Decimal("0.1"))
    assert found == [["5", "3", "2", "0.6"]]


def test_the_diff_file_counts_columns_and_repeats(job, csv):
    assert job("diff", key="order_id") == [
        ["2", "3", "1", "1", "{customer=1, zip=1, price=1}", "[]"]
    ]
    files = csv('id,"a""b",x|1,a,1|1,b,1|1,b,1|,c,1', 'ID,"a""b"|1.0,b|,d')
    assert job("diff", *files, key=["id"])[0][:4] == ["1", "1", "2", "0"]
    assert job("diff", *files)[0][:4] == ["1", "0", "3", "1"]
    assert [row[0] for row in job("differing_rows", *files, key="id")] == [
        "missing",
        "missing",
        "changed",
    ]


def test_the_diff_file_finds_csv_and_parquet_identical(job, tmp_path):
    made = sqlssj.sql("""
        SELECT i, i / 7e9 AS x, (i / 4)::DECIMAL(9,2) AS price, i % 2 = 0 AS flag,
            NULL::DATE AS never,
            TIMESTAMP '2024-01-01' + to_seconds(i) AS at, ['', 'a', NULL][i % 3 + 1] AS note
        FROM range(9) AS t(i)
    """)
    files = tmp_path / "a.parquet", tmp_path / "b.csv"
    for file in files:
        made.write(file)
    assert job("diff", *files, key="i")[0][:4] == ["9", "0", "0", "0"]


def test_exported_scripts_give_the_same_figures(shell):
    accuracy = sqlssj.accuracy(ORDERS, MIGRATED, rule=WITHIN, by="region", defer=True)
    assert shell(accuracy.sql).rows[1] == ["west", "2", "1", "1", "0.5"]
    diff = sqlssj.diff(ORDERS, MIGRATED, tolerance={"price": 0.005}, defer=True)
    assert shell(diff.sql).rows[1][:4] == ["3", "2", "1", "1"]
    [measure] = sqlssj.run_griffin(ORDERS.with_name("griffin.json")).measures.values()
    assert shell(measure.sql).rows[0] == ["total", "miss_count", "matched", "matchedFraction"]
