import gc
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import polars as pl
import pytest

import sqlssj
from sqlssj import InputError, ResourceError, UsageError
from sqlssj.engine import progress
from sqlssj.engine.options import memory_bytes
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, WHOLE, Definition, Step, by_key
from sqlssj.engine.time_limit import TimeLimitError

SUMS = Step(
    "sums", "SELECT k, sum(v)::INTEGER AS v FROM scaled GROUP BY k", {"scaled": by_key("k")}
)
SORTED = Step("sorted", "FROM sums ORDER BY k", {"sums": WHOLE})
ENDLESS = "SELECT max(hash(i)) FROM range(10000000000000) AS t (i)"


def job(source=None, factor=1, **options):
    with Run(**options) as run:
        frame = pl.DataFrame({"k": ["a", "b", "a"], "v": [1, 2, 3]})
        run.source("input", run.read(source or frame, "input"))
        run.set(factor=factor)
        run.issue(Definition("CREATE TEMP MACRO scale(v) AS v * getvariable('factor');"))
        run.issue(Step("scaled", "SELECT k, scale(v) AS v FROM input", {"input": ANYHOW}))
        return Result(run, SUMS, SORTED)


def test_a_result_gives_the_same_rows_in_every_form(engine, tmp_path):
    result = job(engine=engine)
    assert result.pl().rows() == [("a", 4), ("b", 2)]
    assert result.arrow().to_pydict() == {"k": ["a", "b"], "v": [4, 2]}
    assert result.head(1) == ([("k", "VARCHAR"), ("v", "INTEGER")], [("a", "4")])
    assert result.count() == result.write(tmp_path / "out.csv") == 2
    assert (tmp_path / "out.csv").read_text() == "k,v\na,4\nb,2\n"


def test_steps_run_when_their_rows_are_first_needed_and_only_once():
    result = job()
    assert result.stats.steps == []
    result.pl(), result.pl()
    assert [(step.step, step.rows) for step in result.stats.steps] == [
        ("scaled", 3), ("sorted", 2), ("sorted", 2),
    ]  # fmt: skip


def test_runs_in_several_threads_keep_apart():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda factor: job(factor=factor), range(8)))
        totals = list(pool.map(lambda result: result.pl()["v"].sum(), results))
    assert totals == [6 * factor for factor in range(8)]


@pytest.mark.parametrize("options", [{}, {"stats": True, "workers": 3}])
def test_a_callers_connection_is_left_as_it_was(options):
    con = duckdb.connect()
    con.execute("CREATE TABLE scaled AS SELECT 'mine' AS k; SET VARIABLE factor = 'mine'")

    def state():
        views = [
            "SHOW ALL TABLES",
            "FROM scaled",
            "FROM duckdb_variables()",
            "FROM duckdb_settings()",
        ]
        return [con.sql(each).fetchall() for each in views]

    before = state()
    results = [job(factor=factor, connection=con, **options) for factor in (1, 10)]
    assert [result.pl()["v"].to_list() for result in results] == [[4, 2], [40, 20]]
    assert state() == before


def test_scratch_files_go_with_the_result_or_with_a_failure():
    result = job()
    scratch = result._run.database.scratch
    del result
    gc.collect()
    assert not scratch.exists()
    with pytest.raises(InputError, match="broken"), Run() as run:
        scratch = run.database.scratch
        run.con.execute("SELECT error('broken')")
    assert not scratch.exists()


def test_the_script_gives_the_same_rows_in_the_shell(shell, tmp_path):
    with pytest.raises(UsageError, match="--stage"):
        _ = job().sql
    assert shell(job(factor=2, stage=tmp_path).sql).rows == [["k", "v"], ["a", "8"], ["b", "4"]]


def test_statistics_hold_bytes_and_spill():
    run = Run(stats=True, memory="40MB", threads=1)
    run.issue(
        Step("wide", "SELECT md5(i::VARCHAR) AS text FROM range(1200000) AS t (i) ORDER BY 1")
    )
    run.flush()
    [step] = run.stats.steps
    assert step.rows == 1_200_000
    assert step.bytes >= 16 * step.rows
    assert step.spilled_bytes > 0


def test_the_time_limit_stops_a_step_and_all_that_follow():
    run = Run(time_limit=0.05)
    for sql in (ENDLESS, "SELECT 1"):
        with pytest.raises(TimeLimitError, match=r"0\.05 s") as failure:
            run.fetch(sql)
        assert isinstance(failure.value, ResourceError)
    assert job(time_limit=float("inf")).count() == 2


def test_progress_names_the_step_and_clears_its_line(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    run, shown = Run(progress=True), []

    def until_shown(_):
        while not any("step 2 of 4: slow" in text for text in shown):
            shown.append(capsys.readouterr().err)
            time.sleep(0.01)
        return 1

    run.con.create_function("until_shown", until_shown, ["INTEGER"], "INTEGER", side_effects=True)
    run.issue(Step("a", "SELECT 1"), Step("slow", "SELECT until_shown(1)"), Step("b", "SELECT 1"))
    run.flush()
    assert capsys.readouterr().err.endswith("\r\x1b[K")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "sprak"}, "Did you mean 'spark'"),
        ({"master": "local"}, "Add --engine spark"),
        ({"threads": 0}, "--threads"),
        ({"memory": "lots"}, "--memory"),
        ({"workers": [4, 0]}, "--workers"),
        ({"time_limit": 0}, "time limit"),
        ({"spark": "local[2]"}, "SparkSession"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(UsageError, match=message):
        Run(**options)


def test_limits_belong_to_the_owner_of_a_connection():
    with pytest.raises(UsageError, match="connection="):
        Run(connection=duckdb.connect(), threads=1)


@pytest.mark.parametrize(("text", "size"), [("500MB", 5e8), ("2 GiB", 2**31), ("1.5g", 1.5e9)])
def test_sizes_of_memory(text, size):
    assert memory_bytes(text) == size


def test_a_type_that_polars_lacks_comes_as_text():
    frame = sqlssj.sql("SELECT INTERVAL 14 MONTH AS span, [INTERVAL 1 DAY] AS spans").pl()
    assert frame.rows() == [("1 year 2 months", ["1 day"])]
