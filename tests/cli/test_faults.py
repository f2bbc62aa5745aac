import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sqlssj

SQLSSJ = Path(sys.executable).with_name("sqlssj")
ROWS = "SELECT n, md5(n::VARCHAR) AS text FROM range({}) t(n)".format
ENDLESS = ROWS(10**11)


@pytest.fixture
def start(tmp_path):
    """Starts `sqlssj sql` in `tmp_path/out`, with its scratch files under `tmp_path/scratch`."""
    for name in ("out", "scratch"):
        (tmp_path / name).mkdir()
    children = []

    def run(*arguments, most_bytes=2**30, threads=1):
        def prepare():
            resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        scratch = {"TMPDIR": str(tmp_path / "scratch"), "PYTHONDONTWRITEBYTECODE": "1"}
        child = subprocess.Popen(
            [SQLSSJ, "sql", *arguments, "--threads", str(threads)],
            cwd=tmp_path / "out",
            env=os.environ | scratch,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=prepare,
        )
        children.append(child)
        return child

    yield run
    for child in children:
        with child:
            child.kill()


def files(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.glob("*/*")}


def wait_for_draft(child, folder):
    while not any(path.stat().st_size for path in folder.glob("out/.sqlssj-*/*")):
        assert child.poll() is None
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("stop", "name"),
    [("SIGINT", "a.csv"), ("SIGINT", "a.orc"), ("SIGINT", "a.xlsx"), ("SIGTERM", "a.parquet"),
     ("SIGTERM", "a.avro")],
)  # fmt: skip
def test_a_request_to_stop_leaves_nothing_behind(start, tmp_path, stop, name):
    (tmp_path / "out" / name).write_text("old")
    child = start(ENDLESS, "-o", name)
    wait_for_draft(child, tmp_path)
    child.send_signal(signal.Signals[stop])
    _, err = child.communicate(timeout=30)
    assert child.returncode in (130, 128 + signal.Signals[stop])
    assert err.strip() == ""
    assert files(tmp_path) == {name: "old"}


def test_ctrl_c_stops_a_query_on_several_threads(start, tmp_path):
    endless = "SELECT sum(hash(a.i, b.i)) FROM t AS a, t AS b"
    script = (
        f"CREATE TABLE t AS FROM range(5000000) AS r (i); COPY (SELECT 1) TO 'ready'; {endless}"
    )
    child = start(script, threads=2)
    while not (tmp_path / "out" / "ready").exists():
        assert child.poll() is None
        time.sleep(0.02)
    time.sleep(0.5)
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=30) == ("", "")
    assert child.returncode == 130


def test_a_kill_leaves_the_old_output_whole(start, tmp_path):
    (tmp_path / "out" / "a.csv").write_text("a\nold\n")
    child = start(ENDLESS, "-o", "a.csv")
    wait_for_draft(child, tmp_path)
    child.kill()
    child.wait()
    assert sqlssj.sql("FROM t", table={"t": tmp_path / "out"}).pl().rows() == [("old",)]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl.gz", "a.parquet", "a.orc", "a.avro", "a.xlsx"])
def test_a_full_disk_leaves_the_old_output_whole(start, tmp_path, name):
    (tmp_path / "out" / name).write_text("old")
    child = start(ROWS(20_000), "-o", name, most_bytes=100_000)
    _, err = child.communicate(timeout=30)
    assert (child.returncode, err.count("\n")) == (2, 1), err
    assert "too large" in err
    assert files(tmp_path) == {name: "old"}


@pytest.mark.parametrize("name", ["in.avro", "in.xlsx"])
def test_a_full_disk_is_not_blamed_on_the_input(start, tmp_path, name):
    sqlssj.sql(ROWS(5_000)).write(tmp_path / name)
    child = start("FROM t", "--table", f"t={tmp_path / name}", most_bytes=50_000)
    _, err = child.communicate(timeout=30)
    assert (child.returncode, files(tmp_path)) == (2, {}), err
    assert "Free some disk" in err


def test_of_two_writers_one_wins_whole(start, tmp_path):
    children = [start(f"SELECT {n} AS n FROM range(500000)", "-o", "a.csv") for n in (1, 2)]
    assert [child.wait() for child in children] == [0, 0]
    assert files(tmp_path) in [{"a.csv": "n\n" + f"{n}\n" * 500_000} for n in (1, 2)]


def test_a_late_error_leaves_the_old_output_whole(cli, tmp_path):
    (path := tmp_path / "a.orc").write_text("old")
    query = "SELECT if(n < 2500000, n, error('late')) FROM range(3000000) t(n)"
    done = cli("sql", query, "-o", path)
    assert (done.code, done.err) == (2, "Error: late\n")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_an_input_can_be_its_own_output_and_keeps_its_mode(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text("n\n1\n")
    path.chmod(0o600)
    cli("sql", "SELECT n + 1 AS n FROM t", "--table", f"t={path}", "-o", path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("n\n2\n", 0o600)


@pytest.mark.parametrize("options", [[], ["--json"], ["--count"], ["--sql"]])
def test_a_closed_pipe_is_silent(start, tmp_path, options):
    child = start(ROWS(20_000), *options)
    child.stdout.close()
    assert child.stderr.read() == ""
    assert child.wait() in (0, 141, -signal.SIGPIPE)
    assert files(tmp_path) == {}
