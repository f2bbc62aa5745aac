import pyarrow.parquet as pq
import pytest

from tests.conftest import ROOT
from tests.similarity.oracles import brute_force, random_sets, table

PEOPLE = ROOT / "examples" / "people.csv"
SIGNUPS = ROOT / "examples" / "signups.csv"
JOB = ROOT / "queries" / "similarity" / "jaccard_join.sql"
NAMES = [PEOPLE, "--on", "name", "--id", "id", "--tokens", "qgram:3"]


def test_misspelt_names_are_found(cli):
    done = cli("join", *NAMES, "--threshold", "0.5")
    assert done.rows[:2] == [["left_id", "right_id", "similarity"], ["101", "110", "1.0"]]
    assert ["102", "105"] in [row[:2] for row in done.rows]
    assert cli("join", *NAMES, "-t", "0.5", "--count").out == f"{len(done.rows) - 1}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["join", *NAMES, "-t", "0.4", "--keep", "updated", "--block", "city"],
        ["join", *NAMES, "-t", "0.4", "--measure", "cosine", "--weights", "idf"],
        ["join", *NAMES, "-t", "0.4", "--algorithm", "mj"],
        ["join", *NAMES, "--sweep"],
        [
            "join",
            *NAMES,
            SIGNUPS,
            "--right-on",
            "full_name",
            "--right-id",
            "ticket",
            "--top-k",
            "1",
        ],
        ["dedupe", *NAMES, "-t", "0.5", "--keep-by", "updated", "--remove"],
    ],
)
def test_the_script_gives_the_same_rows_in_the_stock_shell(cli, shell, arguments):
    direct = cli(*arguments)
    assert len(direct.rows) > 2
    assert shell(cli(*arguments, "--sql").out).rows == direct.rows


@pytest.mark.parametrize("shape", [{}, {"universe": 5000, "longest": 200}])
def test_the_job_file_runs_as_it_stands(shell, tmp_path, shape):
    sets = random_sets(1, **shape)
    pq.write_table(table(sets, id=range(1001, 1061)), tmp_path / "sets.parquet")
    done = shell(JOB, "SET VARIABLE input='sets.parquet'; SET VARIABLE threshold=0.55")
    assert sorted((int(i) - 1000, int(j) - 1000) for i, j, _ in done.rows[1:]) == [
        pair[:2] for pair in brute_force(sets, threshold=0.55)
    ]


def test_the_job_file_reads_text(cli, shell, tmp_path):
    variables = f"SET VARIABLE input='{PEOPLE}'; SET VARIABLE threshold=0.5;"
    assert "on_column" in shell(JOB, variables).err
    done = shell(JOB, variables + "SET VARIABLE on_column='name'; SET VARIABLE qgram=3")
    assert sorted(done.rows) == sorted(cli("join", *NAMES, "-t", "0.5").rows)
    (tmp_path / "lines.txt").write_text("1 2 3\n\n1 2\n")
    done = cli("sql", JOB, "--set", f"input={tmp_path}/lines.txt", "--set", "threshold=0.6")
    assert [row[:2] for row in done.rows[1:]] == [["1", "3"]]


@pytest.mark.parametrize("variables", ["", "SET VARIABLE input='a.csv'; SET VARIABLE threshold=80"])
def test_the_job_file_checks_its_variables(shell, variables):
    done = shell(JOB, variables)
    assert done.code != 0
    assert "SET VARIABLE" in done.err


def test_prepare_then_search(cli, tmp_path):
    assert cli("prepare", *NAMES, "-o", tmp_path / "p").code == 0
    done = cli("join", SIGNUPS, tmp_path / "p", "--on", "full_name", "--id", "ticket", "-t", "0.5")
    assert {tuple(row[:2]) for row in done.rows[1:]} == {
        ("A1", "101"),
        ("A1", "103"),
        ("A1", "110"),
        ("A2", "111"),
    }


def test_comparing_algorithms(cli):
    done = cli("compare-algorithms", PEOPLE, "--on", "name", "-t", "0.9,0.3",
               "--algorithm", "vj,gj", "--workers", "4")  # fmt: skip
    assert [row[:4] for row in done.rows[1:]] == [
        [name, threshold, "4", "ok"] for name in ("vj", "gj") for threshold in ("0.9", "0.3")
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv", "--on", "name", "-t", "0.5"], "absent.csv"),
        ([PEOPLE, "--on", "nome", "-t", "0.5"], "nome"),
        ([PEOPLE, "--on", "name", "-t", "80"], "at most 1"),
        ([PEOPLE, "--on", "name", "-t", "0.5", "--id", "city"], "repeats"),
        ([PEOPLE, SIGNUPS, "--on", "name", "-t", "0.5"], "--right-on"),
        (["cut.parquet", "--on", "name", "-t", "0.5"], "cut.parquet"),
    ],
)
def test_a_fault_names_its_cause_and_spares_the_output(
    cli, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.parquet").write_bytes(b"PAR1 and no more")
    (tmp_path / "out.csv").write_text("earlier")
    done = cli("join", *arguments, "-o", "out.csv")
    assert (done.code, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert cause in done.err
    assert (tmp_path / "out.csv").read_text() == "earlier"
