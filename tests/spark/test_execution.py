"""What the planner and the tasks make of hand-written steps."""

import random
from collections import Counter

import duckdb
import polars as pl
import pytest

from sqlssj import InputError, ResourceError, UsageError
from sqlssj.engine.cluster import routing
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.spark import session
from sqlssj.engine.steps import ANYHOW, WHOLE, Definition, Step, by_key, numbered
from tests.in_process import stand_in

BOTH_BY_K = {"a": by_key("k"), "b": by_key("k")}
JOIN = Step("joined", "SELECT k, a.v, b.v AS w FROM a JOIN b USING (k)", BOTH_BY_K)
TYPES = """SELECT i, (1::HUGEINT << 126) + i AS huge, (2 ** 63)::UBIGINT AS unsigned,
    i % 2 = 0 AS even, 1.50 AS exact, NULL AS nothing,
    {'w': [i::HUGEINT, NULL]} AS nested, 'b'::ENUM('a', 'b') AS choice,
    '00000000-0000-0000-0000-000000000001'::UUID AS id, TIMESTAMP_NS '2020-01-01' AS moment
FROM range(50) AS t (i)"""


@pytest.fixture
def start(tmp_path):
    """Starts a run whose sources are Parquet files of the given queries."""

    def start(options, **selects):
        run = Run(**options)
        for name, select in selects.items():
            duckdb.connect().sql(select).write_parquet(str(file := tmp_path / f"{name}.parquet"))
            run.source(name, run.read(file, name))
        return run

    return start


def numbers(rows, key="i"):
    return f"SELECT {key} AS k, i AS v, repeat('x', 100) AS wide FROM range({rows}) AS t (i)"


def rows(run, *steps):
    return Counter(Result(run, *steps).pl().rows())


def moves(run):
    return {step.step: move for step in run.stats.steps for move in step.traffic.values()}


def test_only_the_columns_that_are_read_are_shuffled(start):
    run = start({"workers": 4}, a=numbers(5000), b=numbers(5000))
    rows(run, JOIN)
    assert moves(run)["joined"].shuffled_rows == 10_000
    assert moves(run)["joined"].shuffled_bytes == 10_000 * 16


def test_a_small_side_is_broadcast(cluster, start):
    run = start(cluster, a=numbers(5000, "i % 20"), b=numbers(10))
    assert rows(run, JOIN) == Counter((i % 20, i, i % 20) for i in range(5000) if i % 20 < 10)
    assert (moves(run)["joined"].plan, moves(run)["joined"].shuffled_rows) == ("broadcast b", 0)


def test_a_large_view_is_not_stored_when_its_partner_is_broadcast(start, monkeypatch):
    backend = stand_in(monkeypatch, 2)
    run = start({"engine": "spark"}, a=numbers(5000, "i % 20"), b=numbers(10))
    run.issue(Step("doubled", "SELECT k, 2 * v AS v FROM a", {"a": ANYHOW}, view=True))
    needs = {"doubled": by_key("k"), "b": by_key("k")}
    joined = Step("joined", "SELECT k, doubled.v FROM doubled JOIN b USING (k)", needs)
    assert rows(run, joined) == Counter((i % 20, 2 * i) for i in range(5000) if i % 20 < 10)
    assert backend.stages == 2  # one stores b, and one joins


def test_a_heavy_key_is_split(cluster, start):
    tables = {"a": numbers(20_000, "if(i % 5 = 0, i, 0)"), "b": numbers(20_000)}
    run = start(cluster, **tables)
    assert rows(run, JOIN) == rows(start({}, **tables), JOIN)
    measured = moves(run)["joined"]
    rows(forecast := start({"workers": run.workers}, **tables), JOIN)
    assert "heavy keys split" in measured.plan
    assert measured.heaviest < 1.2
    assert measured.shuffled_rows == moves(forecast)["joined"].shuffled_rows > 40_000


def test_rows_that_are_split_by_the_key_stay_in_place(cluster, start):
    run = start(cluster, a=numbers(4000, "i % 900"), b=numbers(3000))
    run.issue(
        Step("sums", "SELECT k AS key, sum(v) AS total FROM a GROUP BY k", {"a": by_key("k")})
    )
    needs = {"sums": by_key("key"), "b": by_key("k")}
    found = rows(run, Step("both_", "SELECT k, total::INT FROM sums JOIN b ON key = k", needs))
    assert found == Counter((k, sum(range(k, 4000, 900))) for k in range(900))
    assert moves(run)["both_"].shuffled_rows == 3000


def test_views_and_maps_share_a_stage(monkeypatch, start):
    backend = stand_in(monkeypatch, 3)
    run = start({"engine": "spark"}, a=numbers(5000))
    run.issue(Step("odd", "FROM a WHERE k % 2 = 1", {"a": ANYHOW}, view=True))
    doubled = Step("doubled", "SELECT 2 * k AS k FROM odd", {"odd": ANYHOW})
    assert len(rows(run, doubled, Step("last", "FROM doubled", {"doubled": ANYHOW}))) == 2500
    assert backend.stages == 1


def test_macros_variables_and_types_reach_the_tasks(cluster):
    def job(**options):
        run = Run(**options)
        run.set(offset_by={"by": [1.5], "text": "it's, [odd]"}, unset=None)
        run.issue(Definition("CREATE TEMP MACRO moved(x) AS x + getvariable('offset_by').by[1];"))
        run.issue(Step("typed", TYPES))
        select = "SELECT *, moved(i), getvariable('offset_by'), getvariable('unset') FROM typed"
        return Result(run, Step("last", select, {"typed": by_key("i")})).head(100)

    (columns, found), expected = job(**cluster), job()
    assert (columns, sorted(found)) == (expected[0], sorted(expected[1]))


def test_a_dataframe_gets_types_that_spark_has(spark):
    frame = Result(Run(spark=spark), Step("typed", TYPES)).spark()
    row = frame.where("i = 3").drop("moment").first()
    assert (row.huge, row.unsigned, row.nested.w, row.choice) == (2**126 + 3, 2**63, [3, None], "b")


def test_rows_are_numbered_in_the_order_of_their_files(cluster, tmp_path):
    for number, size in enumerate([2500, 0, 700, 3100]):
        extra = {"late": pl.lit("x")} if number == 3 else {}
        part = pl.select(v=pl.int_range(size) + 10_000 * number).with_columns(**extra)
        part.write_parquet(tmp_path / f"{number}.parquet", row_group_size=1000)

    def job(**options):
        run = Run(**options)
        run.source("a", run.read(tmp_path, "a"))
        return rows(run, numbered("last", "a", "record"))

    assert job(**cluster) == job()


@pytest.mark.parametrize("extension", ["parquet", "csv", "csv.gz", "jsonl", "orc"])
def test_every_file_is_read_as_often_as_it_is_named(monkeypatch, tmp_path, extension):
    stand_in(monkeypatch, 2)
    files = [tmp_path / f"{name}.{extension}" for name in ("z [1]", "it's", "z [1]")]
    for size, file in enumerate(files, 1500):
        Result(Run(), Step("made", numbers(size))).write(file)
    runs = [Run(), Run(engine="spark")]
    for run in runs:
        run.source("a", run.read(files, "a"))
    local, spread = (rows(run, numbered("last", "a", "record")) for run in runs)
    assert (spread, len(spread)) == (local, 4505)


def test_nothing_large_passes_through_the_driver(monkeypatch, start):
    monkeypatch.setattr(routing, "BROADCAST_BYTES", 1000)
    backend = stand_in(monkeypatch, 3)
    run = start({"engine": "spark"}, a=numbers(5000), b=numbers(4000))
    run.issue(Step("joined", JOIN.select, {"a": ANYHOW, "b": WHOLE}))
    run.issue(Definition("SET VARIABLE keys = (SELECT count(DISTINCT k) FROM joined);"))
    assert run.fetch_row("SELECT getvariable('keys'), max(w) FROM joined") == (4000, 3999)
    assert Result(run, Step("last", "FROM joined", {"joined": ANYHOW})).count() == 4000
    assert backend.pulled_bytes < 1000
    assert (moves(run)["joined"].plan, moves(run)["statistics"].plan) == ("copy b", "one task")


@pytest.mark.parametrize("seed", range(12))
def test_chains_of_joins_and_groups_give_the_local_rows(monkeypatch, start, seed):
    """Outer joins and groups must not be taken for steps that can be broadcast, split or kept."""
    chance = random.Random(seed)
    stand_in(monkeypatch, chance.choice([2, 3, 5]))
    keys = ["nullif(i % 40, 3)", "if(i % 3 = 0, i, 1)::INTEGER", "i - 20"]
    tables = {n: numbers(chance.choice([0, 8, 60, 2100]), chance.choice(keys)) for n in "ac"}
    tables["b"] = numbers(chance.choice([5, 900]), keys[2])
    steps, last = [], "a"
    for number in range(4):
        kind = chance.choice(["INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
        key = "l.k" if kind in ("SEMI", "ANTI") else chance.choice(["l.k", "r.k", "l.v % 7"])
        left, right = chance.sample([last, "b"], 2)
        select, needs = chance.choice([
            (f"SELECT {key} AS k, l.v FROM {left} AS l {kind} JOIN {right} AS r ON l.k = r.k",
             dict.fromkeys([last, "b"], by_key("k"))),
        ] * 3 + [
            (f"SELECT k, count(*) AS v FROM {last} GROUP BY k", {last: by_key("k")}),
            (f"SELECT k, v FROM {last} UNION ALL SELECT k, v FROM c", {last: ANYHOW, "c": ANYHOW}),
        ])  # fmt: skip
        steps.append(Step(last := f"step{number}", select, needs, view=chance.random() < 0.5))
    groups = Step("groups", f"SELECT k, sum(v)::BIGINT FROM {last} GROUP BY k", {last: by_key("k")})
    runs = [start(options, **tables) for options in ({}, {"engine": "spark"})]
    for run in runs:
        run.issue(*steps)
    assert rows(runs[1], groups) == rows(runs[0], groups)


def test_a_task_that_fails_once_loses_and_repeats_nothing(spark, start, tmp_path):
    def register(con):
        def flaky(value):
            from pyspark import TaskContext

            task = TaskContext.get()
            if value % 1000 == 999 and task.attemptNumber() == 0:
                (tmp_path / f"failed-{task.stageId()}").touch()
                raise OSError("a disk hiccup")
            return value

        con.create_function("flaky", flaky, ["BIGINT"], "BIGINT")

    run = start({"spark": spark}, a=numbers(4000))
    register(run.con)
    run.prepare_tasks(register)
    run.issue(Step("mapped", "SELECT flaky(k) AS k FROM a", {"a": ANYHOW}, view=True))
    last = Step("last", "SELECT flaky(k), count(*) FROM mapped GROUP BY k", {"mapped": by_key("k")})
    assert rows(run, last) == Counter((k, 1) for k in range(4000))
    assert len(list(tmp_path.glob("failed-*"))) == 2  # before the shuffle, and after it
    assert moves(run)["last"].shuffled_rows == 4000


def test_tables_go_to_the_checkpoint_folder_if_there_is_one(spark, start, tmp_path):
    spark.sparkContext.setCheckpointDir(str(tmp_path / "checkpoints"))
    try:
        found = rows(start({"spark": spark}, a=numbers(30), b=numbers(20)), JOIN)
    finally:
        spark.sparkContext.setCheckpointDir(None)
    assert found == Counter((i, i, i) for i in range(20))
    assert list(tmp_path.glob("checkpoints/*/rdd-*/part-*"))


def test_a_failure_in_a_task_is_our_own_error(cluster, start):
    run = start(cluster, a=numbers(10))
    with pytest.raises(InputError, match=r"^bad row 7$"):
        rows(run, Step("last", "SELECT if(k = 7, error('bad row ' || k), k) FROM a", {"a": ANYHOW}))


def test_the_time_limit_cancels_the_job(spark):
    endless = Step("endless", "SELECT max(hash(i)) FROM range(10000000000000) AS t (i)")
    with pytest.raises(ResourceError, match="time limit"):
        rows(Run(spark=spark, time_limit=1), endless)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(session, "find_spec", lambda _: None)
    with pytest.raises(UsageError, match=r"sqlssj\[spark\]"):
        Run(engine="spark")


def test_missing_java_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(UsageError, match="needs Java 17"):
        session.check_java()
