from collections import Counter

import duckdb
import polars as pl
import pytest

from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, WHOLE, Step, by_key

JOIN = "SELECT count(*) FROM a JOIN b USING (k) GROUP BY k"


def forecast(tmp_path, workers, *steps, **tables):
    run = Run(workers=workers)
    for name, columns in tables.items():
        pl.DataFrame(columns).write_parquet(file := tmp_path / f"{name}.parquet")
        run.source(name, run.read(file, name))
    run.issue(*steps[:-1])
    Result(run, steps[-1]).count()
    return run.stats


def test_rows_work_and_skew_are_those_of_hashing_each_key(tmp_path):
    a, b = [i % 50 if i % 3 else 0 for i in range(3000)], [i % 70 for i in range(2100)]
    step = Step("joined", JOIN, {"a": by_key("k"), "b": by_key("k")})
    stats = forecast(tmp_path, [3, 8], step, a={"k": a}, b={"k": b})
    hashes = dict(duckdb.connect().sql("SELECT range, hash(hash(range)) FROM range(70)").fetchall())
    for workers in (3, 8):
        rows, work = Counter(), Counter()
        for key, hashed in hashes.items():
            rows[hashed % workers] += a.count(key) + b.count(key)
            work[hashed % workers] += a.count(key) * b.count(key)
        move = stats.steps[-1].traffic[workers]
        assert (move.shuffled_rows, move.shuffled_bytes, move.replication) == (5100, 40_800, 1)
        assert move.heaviest == pytest.approx(max(rows.values()) * workers / 5100)
        assert move.work == work.total()
        assert move.heaviest_work == pytest.approx(max(work.values()) * workers / work.total())


def test_a_broadcast_counts_once_for_each_worker(tmp_path):
    step = Step("looked_up", "FROM a JOIN b USING (k)", {"a": ANYHOW, "b": WHOLE})
    small = {"k": [1, 2], "words": [["ab", "c"], None]}
    move = forecast(tmp_path, 4, step, a={"k": range(8000)}, b=small).traffic(4)
    assert (move.shuffled_rows, move.broadcast_rows, move.replication) == (0, 8, 4)
    assert move.broadcast_bytes == 4 * (2 * 8 + 2 * 4 + (4 + 2) + (4 + 1))


@pytest.mark.parametrize("view", [True, False])
def test_a_partial_aggregate_gives_its_rows_in_each_partition(tmp_path, view):
    partial = Step("partial", "SELECT k, count(*) AS n FROM a GROUP BY k", {"a": ANYHOW}, view=view)
    total = Step("total", "SELECT k, sum(n) FROM partial GROUP BY k", {"partial": by_key("k")})
    stats = forecast(tmp_path, 4, partial, total, a={"k": [i % 10 for i in range(8000)]})
    assert stats.traffic(4).shuffled_rows == 40


def test_an_input_that_a_variable_switches_off_moves_nothing(tmp_path):
    select = "FROM a UNION ALL FROM b WHERE coalesce(getvariable('both'), false)"
    step = Step("either", select, {"a": by_key("k"), "b": by_key("k")})
    stats = forecast(tmp_path, 2, step, a={"k": range(10)}, b={"k": range(99)})
    assert stats.traffic(2).shuffled_rows == 10


def test_a_step_may_hold_numbers_that_json_lacks(tmp_path):
    select = "SELECT k FROM a WHERE k NOT IN ('inf'::DOUBLE, '-inf'::DOUBLE, 'nan'::DOUBLE)"
    step = Step("finite", select, {"a": by_key("k")})
    stats = forecast(tmp_path, 2, step, a={"k": [1.0, 2.0], "unread": [1, 2]})
    assert stats.traffic(2).shuffled_bytes == 16


def test_the_command_line_shows_the_forecast(cli, tmp_path):
    (file := tmp_path / "sets.txt").write_text("a b c\na b c d\nx y\n")
    done = cli("join", file, "--threshold", 0.7, "--count", "--stats", "--workers", 8)
    assert done.out == "1\n"
    assert "Between 8 workers" in done.err
    assert "heaviest / mean" in done.err
    refused = cli("join", file, "--threshold", 0.7, "--workers", 8)
    assert (refused.code, "Add --stats" in refused.err) == (2, True)
