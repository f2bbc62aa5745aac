import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "checks"
TABLES = EXAMPLES / "orders.csv", EXAMPLES / "migrated.csv"
RULE = "source.order_id = target.order_id"


def test_accuracy_exits_by_the_least_fraction(cli):
    failed = cli("accuracy", *TABLES, "--rule", RULE, "--by", "region")
    assert failed.code == 1
    assert all(words in failed.out for words in ("Failed: 83.33%", "west", "Finn Adler"))
    assert cli("accuracy", *TABLES, "--rule", RULE, "--min-fraction", 0.8).code == 0


def test_accuracy_prints_json_and_writes_the_missed_rows(cli, tmp_path):
    missed = tmp_path / "missed.csv"
    done = cli("accuracy", *TABLES, "--rule", RULE, "--json", "--missed", missed, "--stats")
    figures = json.loads(done.out)
    assert [figures[n] for n in ("total", "matched", "miss", "matched_fraction")] == [
        6,
        5,
        1,
        5 / 6,
    ]
    assert missed.read_text().splitlines()[1:] == TABLES[0].read_text().splitlines()[-1:]
    assert f"group by: {RULE}" in done.err and "7 groups" in done.err


def test_diff_names_its_key_and_shows_examples(cli):
    done = cli("diff", *TABLES)
    assert done.code == 1
    assert all(words in done.out for words in ("Key: order_id (found", "07030", "1006", "1007"))
    assert cli("diff", TABLES[0], TABLES[0]).code == 0


def test_diff_takes_tolerances_and_writes_the_differing_rows(cli, tmp_path):
    options = ["--tolerance", "price=0.001", "--tolerance", "price=1%", "--ignore-case"]
    done = cli("diff", *TABLES, *options, "--json", "-o", tmp_path / "rows.csv")
    figures = json.loads(done.out)
    assert [figures[name] for name in ("same", "changed", "missing", "extra")] == [4, 1, 1, 1]
    assert figures["columns"] == {"region": 0, "customer": 0, "zip": 1, "price": 0, "ordered": 0}
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 4


def test_griffin_takes_another_table(cli):
    done = cli("griffin", EXAMPLES / "griffin.json", "--table", f"tgt={TABLES[0]}", "--json")
    assert (done.code, json.loads(done.out)["metrics"]["orders"]["miss_count"]) == (0, 0)
    assert cli("griffin", EXAMPLES / "griffin.json", "--min-fraction", 1).code == 1


@pytest.mark.parametrize("command", ["accuracy", "diff"])
def test_hostile_text_stays_text(cli, tmp_path, command):
    source, target, report = (tmp_path / name for name in ("a.csv", "b.csv", "report.html"))
    name = '"<b>x\'"";--{0}"'
    source.write_text(f"id,{name}\n1,<script>[red]\x1b[2J</script>\n2,a\n")
    target.write_text(f"id,{name}\n1,plain\n2,a\n")
    done = cli(command, source, target, "--report", report)
    assert done.code == 1 and "\x1b" not in done.out and "[red]\\x1b[2J" in done.out
    page = report.read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page and "<b>" not in page


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["accuracy", *TABLES, "--rule", "source.order_id ="], "^"),
        (["accuracy", *TABLES, "--min-fraction", 99], "from 0 to 1"),
        (["accuracy", *TABLES, "--missed", "rows.doc"], "Cannot write"),
        (["diff", *TABLES, "--tolerance", "prise=1"], "Did you mean 'price'"),
        (["griffin", EXAMPLES / "griffin.json", "--table", "x=y"], "no data source 'x'"),
        (["griffin", "absent.json"], "absent.json"),
    ],
)
def test_bad_usage_exits_with_2(cli, arguments, words):
    done = cli(*arguments)
    assert (done.code, done.out) == (2, "") and words in done.err


def test_an_input_is_never_overwritten(cli, tmp_path):
    source = tmp_path / "a.csv"
    source.write_text("id\n1\n")
    assert cli("diff", source, source, "-o", source).code == 2
    assert source.read_text() == "id\n1\n"
