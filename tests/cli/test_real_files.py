"""Every command that reads a table gives the clean file's result for the files that people save."""

import csv
import io
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from tests.conftest import ROOT

HEADER = ["order", 'a"b', "partner", "amount", "day"]
ROWS = [
    ["007", "Zoë Müller; café", "012", Decimal("1234.50"), date(2024, 1, 25)],
    ["012", "Zoë Müller café", "031", Decimal("17.25"), date(2024, 2, 2)],
    ["031", 'Ann "Nan" O\'Neil, Søn', "007", Decimal("80.75"), date(2024, 3, 14)],
    ["044", "Ann Nan O'Neil Søn", "007", Decimal("3.25"), date(2024, 12, 31)],
]


def text(rows=ROWS, header=HEADER, separator=",", end="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=end).writerows([header, *rows])
    return out.getvalue()


def spelt(amount=str, day="%Y-%m-%d"):
    return [[*row[:3], amount(row[3]), row[4].strftime(day)] for row in ROWS]


def workbook():
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in (["Orders of the year"], [], HEADER, *ROWS):
        book.active.append(row)
    book.save(out)
    return out.getvalue()


GERMAN = text(spelt(lambda amount: str(amount).replace(".", ","), "%d.%m.%Y"), separator=";")
FILES = {
    "semicolons.csv": GERMAN.encode(),
    "title.csv": f"Orders of the year,,,,\n,,,,\n{text()}".encode(),
    "empty rows.csv": text([ROWS[0], [], *ROWS[1:], [""] * 5]).encode(),
    "CAPITALS.CSV": text(header=[name.upper() for name in HEADER]).encode(),
    "american.csv": text(spelt("{:,}".format, "%m/%d/%Y")).encode(),
    "bom.csv": text(end="\r\n").encode("utf-8-sig"),
    "hint.csv": f"sep=,\r\n{text(end=chr(13) + chr(10))}".encode(),
    "unicode.txt": text(separator="\t", end="\r\n").encode("utf-16"),
    "windows.csv": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "book.xlsx": workbook(),
    """it's "new" [1] *.csv""": text().encode(),
}
TEXT = ["--on", 'a"b', "--id", "order", "--threshold", 0.5]
EDGES = ["--source-column", "order", "--target-column", "partner"]
COMMANDS = {
    "join": ["join", "{}", *TEXT],
    "dedupe": ["dedupe", "{}", *TEXT],
    "accuracy": ["accuracy", "{}", "{clean}", "--json"],
    "diff": ["diff", "{clean}", "{}", "--key", "order", "--json"],
    "sql": ["sql", 'SELECT "order", "a""b", amount::DOUBLE, day FROM t', "--table", "t={}"],
    "walk": ["graph", "walk", "{}", *EDGES, "--steps", 4, "--seed", 1],
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_as_saved_gives_the_clean_result(cli, tmp_path, command, name):
    (clean := tmp_path / "clean.csv").write_text(text(), encoding="utf-8")
    (saved := tmp_path / name).write_bytes(FILES[name])

    def lines(file):
        done = cli(*(str(each).format(file, clean=clean) for each in COMMANDS[command]))
        assert done.code == 0, done.err
        if "--json" in COMMANDS[command]:
            return [line for line in done.out.splitlines() if line.rstrip(",")[-1].isdigit()]
        return sorted(done.out.splitlines()[1:])

    assert lines(saved) == lines(clean) != []


@pytest.mark.parametrize("command", ["accuracy", "diff", "sql"])
def test_a_date_that_reads_in_two_ways_is_named(cli, tmp_path, command):
    (clean := tmp_path / "clean.csv").write_text(text(), encoding="utf-8")
    (saved := tmp_path / "a.csv").write_text(text([[*ROWS[0][:4], "01/02/2024"]]), encoding="utf-8")
    done = cli(*(str(each).format(saved, clean=clean) for each in COMMANDS[command]))
    assert done.code == 2
    assert "'01/02/2024' in column 'day' is ambiguous" in done.err


@pytest.mark.parametrize(
    ("job", "variables"),
    [
        ("similarity/jaccard_join", {"on_column": 'a"b', "id_column": "order", "threshold": 0.5}),
        ("checks/diff", {"target": "clean.csv", "key": "order"}),
        ("graph/adjacency", {"source_column": "order", "target_column": "partner"}),
    ],
)
def test_a_job_file_reads_other_separators_and_empty_rows(shell, tmp_path, job, variables):
    (tmp_path / "clean.csv").write_text(text(), encoding="utf-8")
    saved = text([ROWS[0], [], *ROWS[1:], [""] * 5], separator=";", end="\r\n")
    (tmp_path / "saved.csv").write_bytes(saved.encode("utf-8-sig"))

    def rows(file):
        given = variables | {"input": file, "source": file}
        before = "".join(f"SET VARIABLE {name} = '{value}';" for name, value in given.items())
        done = shell(ROOT / "queries" / f"{job}.sql", before)
        assert done.code == 0, done.err
        return sorted(done.rows[1:])

    assert rows("saved.csv") == rows("clean.csv") != []
