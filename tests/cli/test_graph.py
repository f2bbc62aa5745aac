import json
import subprocess
import sys

import polars
import pytest

import sqlssj
from tests.conftest import ROOT

FRIENDS = ROOT / "examples" / "graph" / "friends.csv"


def test_walk_prints_and_writes_what_python_gives(cli, tmp_path):
    options = ["--steps", 4, "--seed", 7, "--p", 0.5, "--q", 2, "--weight", "messages"]
    expected = sqlssj.walk(FRIENDS, steps=4, seed=7, p=0.5, q=2, weight="messages").pl()
    assert json.loads(cli("graph", "walk", FRIENDS, *options, "--json").out) == expected.to_dicts()
    printed = cli("graph", "walk", FRIENDS, *options).rows
    assert printed[:2] == [["walk_id", "path"], ["0", f"[{', '.join(expected['path'][0])}]"]]
    assert cli("graph", "walk", FRIENDS, *options, "-o", tmp_path / "w.parquet").code == 0
    assert polars.read_parquet(tmp_path / "w.parquet").equals(expected)
    cli("graph", "walk", FRIENDS, *options, "-o", tmp_path / "w.txt")
    lines = (tmp_path / "w.txt").read_text().splitlines()
    assert [line.split() for line in lines] == expected["path"].to_list()


@pytest.mark.parametrize(
    ("command", "columns"),
    [
        ("walk --start ada --start gus", "walk_id,path"),
        ("ppr --source ada --top-k 3", "source,vertex,score,standard_error"),
        ("simrank --source ada --target ben", "source,target,similarity,standard_error"),
        ("graphlets --samples 1000", "concentration,standard_error,transitivity"),
        ("dominate -k 2 --steps 2", "rank,vertex,gain,dominated,standard_error"),
    ],
)
def test_each_command_takes_a_table_or_a_stored_graph(command, columns, cli, tmp_path):
    assert cli("graph", "build", FRIENDS, "--store", tmp_path).rows[1][:2] == ["7", "12"]
    name, *options = command.split()
    direct = cli("graph", name, FRIENDS, *options)
    assert direct.out.startswith(columns)
    assert len(direct.rows) > 1
    stored = cli("graph", name, tmp_path, *options, "--blocks", 3, "--stats")
    assert stored.out == direct.out
    for measure in ("block loads", "I/O utilisation", "steps per load"):
        assert measure in stored.err


@pytest.mark.parametrize(
    ("rows", "options", "named"),
    [
        ("1,2,1\n", ["--start", "99"], "'99' is not in the graph"),
        ("1,2,1\n2,,1\n", [], "data row 2: 'target'"),
        ("1,2,1\n2,3,-4\n", ["--weight", "w"], "data row 2 (2 to 3): the weight is '-4'"),
        ("1,2,1\n", ["--schedule", "sync"], "synchronous"),
        ("1,2,1\n", ["-o", "walks.doc"], ".txt"),
        ("1,2,1\n", ["--start", "1", "--starts", "more.csv"], "not both"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(rows, options, named, cli, tmp_path):
    (tmp_path / "edges.csv").write_text(f"source,target,w\n{rows}")
    outcome = cli("graph", "walk", tmp_path / "edges.csv", *options)
    assert (outcome.code, outcome.out) == (2, "")
    assert named in outcome.err


def test_exported_sql_runs_in_the_stock_shell(cli, shell, tmp_path):
    script = cli("graph", "walk", FRIENDS, "--weight", "messages", "--undirected", "--sql").out
    assert len(shell(script).rows) == 1 + 24
    ppr = ["graph", "ppr", FRIENDS, "--source", "ada"]
    assert "--stage" in cli(*ppr, "--sql").err
    assert shell(cli(*ppr, "--sql", "--stage", tmp_path / "stage").out).rows == cli(*ppr).rows


def test_commands_that_do_not_walk_never_import_numba(tmp_path):
    commands = [
        ["graph", "walk", "--help"],
        ["graph", "build", str(FRIENDS), "--store", str(tmp_path), "--weight", "messages"],
        ["graph", "walk", str(FRIENDS), "--sql"],
        ["sql", "SELECT 1"],
    ]
    program = f"""
import sys
from sqlssj.cli import main
for command in {commands}:
    try:
        main(command)
    except SystemExit as stopped:
        assert not stopped.code
sys.exit("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
