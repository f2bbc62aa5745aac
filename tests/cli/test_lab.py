import json

import pytest

from sqlssj.store.store import Store

SMALL = ["--query", "star_narrow", "--format", "Parquet", "--partition", "subject", "--repeats", 1]
TIMINGS = (
    "schema,partition,format,query,seconds\nvt,subject,orc,q\x1b[2J,1\nst,subject,orc,q\x1b[2J,4\n"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(TIMINGS)
    (tmp_path / "empty.nt").touch()
    assert cli("rdf", "generate", "--triples", "2k", "--seed", 3, "-o", "data.nt").code == 0
    return tmp_path


def test_generate_prints_what_it_would_write(cli, folder):
    printed = cli("rdf", "generate", "--triples", 2000, "--seed", 3).out
    assert printed == (folder / "data.nt").read_text()
    assert printed.count("\n") == 2000


def test_the_recommended_command_works(cli):
    bench = cli("rdf", "bench", "data.nt", *SMALL, "-o", "runs.csv")
    assert (bench.code, bench.out) == (0, "")
    assert "[3/3]" in bench.err
    ranked = cli("rdf", "rank", "runs.csv")
    assert "bytes shuffled" in ranked.out
    program, *command = ranked.out.strip().splitlines()[-1].split()
    assert (program, cli(*command).code) == ("sqlssj", 0)


def test_bench_prints_its_rows_without_an_output(cli):
    command = ["rdf", "bench", "data.nt", *SMALL, "--schema", "vt"]
    assert cli(*command).rows[1][:6] == ["2k", "vt", "subject", "parquet", "star_narrow", "1"]
    assert json.loads(cli(*command, "--json").out)[0]["status"] == "ok"


def test_bench_exits_with_1_if_layouts_disagree(cli, monkeypatch):
    def query(self, text, real=Store.query, **options):
        return real(self, "ASK {}" if self.layout.schema == "st" else text, **options)

    monkeypatch.setattr(Store, "query", query)
    done = cli("rdf", "bench", "data.nt", *SMALL)
    assert done.code == 1
    assert "star_narrow has a different answer on st-subject-parquet" in done.err


def test_rank_prints_json_and_writes_a_report(cli, folder):
    done = cli("rdf", "rank", "t.csv", "t.csv", "--json", "--report", "r.html", "--no-ties")
    assert json.loads(done.out)["recommendation"]["layout"] == "vt-subject-orc"
    assert "<svg" in (folder / "r.html").read_text(encoding="utf-8")


def test_names_in_timings_cannot_drive_the_terminal(cli):
    shown = cli("rdf", "rank", "t.csv", "--read", "separator=,").out
    assert "q\\x1b[2J" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("generate --triples 0", "--triples takes"),
        ("generate --triples 5 -o no/a.nt", "does not exist"),
        ("bench absent.nt", "absent.nt"),
        ("bench empty.nt", "no triples"),
        ("bench data.nt --format parqet", "Did you mean 'parquet'"),
        ("bench data.nt --query star", "no query 'star'"),
        ("bench data.nt --queries .", "holds no queries"),
        ("bench data.nt --queries absent", "absent"),
        ("bench data.nt --schema vt --layout st-subject-csv", "No --layout"),
        ("bench data.nt --repeats 0", "--repeats"),
        ("bench data.nt --timeout nan", "--timeout"),
        ("bench data.nt -o t.csv", "--replace"),
        ("bench data.nt -o t.txt", "end its name"),
        ("rank absent.csv", "absent.csv"),
        ("rank t.csv --dataset 1M", "no dataset '1M'"),
        ("rank t.csv --tolerance 5", "0.05 for 5%"),
        ("rank t.csv --report no/r.html", "does not exist"),
        ("rank t.csv --report t.csv", ".html"),
    ],
)
def test_bad_usage_gets_one_message(cli, command, message):
    done = cli("rdf", *command.split())
    assert (done.code, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert message in done.err
