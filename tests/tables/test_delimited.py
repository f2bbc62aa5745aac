import bz2
import csv
import gzip
import io
import lzma
import random
import subprocess
import sys
import zipfile
from datetime import date
from decimal import Decimal

import pyarrow
import pytest

from sqlssj import InputError, UsageError

CLEAN = """\
id,name,born,amount
1,"Müller, Zoë",1990-01-25,1234.50
2,José García,1985-12-03,17.25
3,"Bob ""B"" Ray",2001-07-14,-0.75
"""
ROWS = [
    ("id", "name", "born", "amount"),
    (1, "Müller, Zoë", date(1990, 1, 25), Decimal("1234.50")),
    (2, "José García", date(1985, 12, 3), Decimal("17.25")),
    (3, 'Bob "B" Ray', date(2001, 7, 14), Decimal("-0.75")),
]
GERMAN = """\
id;name;born;amount
1;Müller, Zoë;25.01.1990;1.234,50
2;José García;03.12.1985;17,25
3;"Bob ""B"" Ray";14.07.2001;-0,75
"""
MANY = 30_000  # rows, to get past every sample


def rewritten(**dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return out.getvalue()


def zipped(content):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("table.csv", content)
    return out.getvalue()


SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without mark": CLEAN.encode("utf-16-le"),
    "excel unicode text": rewritten(delimiter="\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "german": GERMAN,
    "german excel": f"Kunden;;;\n;;;\n{GERMAN};;;\n".replace("\n", "\r\n").encode("cp1252"),
    "sep line": f"sep=;\n{GERMAN}",
    "pipes": rewritten(delimiter="|"),
    "percent signs": rewritten(delimiter="%"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "spark escapes": CLEAN.replace('""B""', r"\"B\""),
    "title": f"Customers\n{CLEAN}",
    "title with comma": f"Customers, 2024\n\n{CLEAN}",
    "padded title": f"Customers,,,\n,,,\n{CLEAN}",
    "comments": f"# exported today\n# by the shop\n{CLEAN}",
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "row of spaces": CLEAN.replace("\n2", "\n   \n2"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "space after separator": CLEAN.replace(", ", "~").replace(",", ", ").replace("~", ", "),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(save, read, way):
    assert read(save(SAVED[way])) == ROWS


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("csv.gz", gzip.compress),
        ("CSV.BZ2", bz2.compress),
        ("csv.xz", lzma.compress),
        ("csv.zst", lambda content: pyarrow.compress(content, "zstd", asbytes=True)),
        ("zip", zipped),
    ],
)
def test_compressed_files(save, read, suffix, pack):
    assert read(save(pack(CLEAN.encode()), f"a.{suffix}")) == ROWS
    assert read(save(pack(GERMAN.encode("utf-16")), f"b.{suffix}")) == ROWS
    whole = pack("".join(f"{n},{n * n}\n" for n in range(3 * MANY)).encode())
    with pytest.raises(InputError, match="cut"):
        read(save(whole[: len(whole) * 3 // 4], f"cut.{suffix}"))


@pytest.mark.parametrize("seed", range(25))
def test_awkward_values_survive(save, read, seed):
    draw = random.Random(seed)
    pieces = ["a", "bc", "é", "語", " ", ",", ";", '"', "'", "\n", "#", "\\", "|", "\t", "%"]
    width = draw.randint(2, 5)
    rows = [tuple(f"c{place}" for place in range(width))]
    for _ in range(draw.randint(1, 30)):
        cells = ("".join(draw.choices(pieces, k=draw.randint(0, 4))) for _ in range(width))
        rows.append(tuple(draw.choice([f"x{cell}", f"{cell}x"]) for cell in cells))
    out = io.StringIO()
    csv.writer(out, delimiter=draw.choice(",;\t|")).writerows(rows)
    assert read(save(out.getvalue())) == rows


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("9,x,extra", "has more"),
        ("End of report", "has 1"),
        ('9,"open', "quote is not closed"),
    ],
)
@pytest.mark.parametrize("before", [3, MANY])
def test_a_broken_row_is_named_and_never_skipped(save, read, before, last, message):
    path = save("id,name\n" + "1,someone\n" * before + f"{last}\n")
    with pytest.raises(InputError, match=f"table.csv, line {before + 2}: .*{message}"):
        read(path)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("€5", "cp1252"), ("Zoë’s", "cp1252"), ("é", "utf-8"), ("Иван Петров из Москвы", "cp1251"),
     ("東京都の山田さんです", "cp932")],
)  # fmt: skip
def test_one_value_shows_the_encoding(save, read, text, encoding):
    assert read(save(f"id,name\n1,plain\n2,{text}\n".encode(encoding)))[-1] == (2, text)


def test_a_title_and_a_footer_do_not_make_one_column(save, read):
    with pytest.raises(InputError, match="line 6"):
        read(save(f"Customers\n{CLEAN}End\n"))


@pytest.mark.parametrize(
    ("last", "value"),
    [
        (b"#5,Apt #4", ("#5", "Apt #4")),
        (b'x,"quoted"', ("x", "quoted")),
        (b'x,"two\nlines"', ("x", "two\nlines")),
        ("x,Café Müller".encode("cp1252"), ("x", "Café Müller")),
        ("x,Café".encode(), ("x", "Café")),
        (b"x,a\0b", ("x", "a\0b")),
    ],
)
def test_what_first_appears_after_the_sample_is_read_right(save, read, last, value):
    rows = read(save(b"id,name\n" + b"a,someone\n" * MANY + last + b"\n"))
    assert (len(rows), rows[-1]) == (MANY + 2, value)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("id,2023,2024\na,5,6\n", [("id", "2023", "2024"), ("a", 5, 6)]),
        ("Joey,14\nIvan,32\n", [("column1", "column2"), ("Joey", 14), ("Ivan", 32)]),
        (",a\n0,x\n", [("column1", "a"), (0, "x")]),
        ('order,"a""b",Order\nx,y,z\n', [("order", 'a"b', "Order_2"), ("x", "y", "z")]),
        ("#,name\n1,x\n", [("#", "name"), (1, "x")]),
        ('"a\nb",c\r\nx,"y\nz"\r\n', [("a\nb", "c"), ("x", "y\nz")]),
        ("a,b\n", [("a", "b")]),
        ("name\nAnn Lee\nBob Ray\n", [("name",), ("Ann Lee",), ("Bob Ray",)]),
        ("name\nLee, Ann\nRay, Bob\n", [("name",), ("Lee, Ann",), ("Ray, Bob",)]),
        ("Title\nid, name\n1, a\n", [("id", "name"), (1, "a")]),
        ("tags\na|b\nc\nd|e|f\n", [("tags",), ("a|b",), ("c",), ("d|e|f",)]),
        ("share\n5%\n7%\n", [("share",), ("5%",), ("7%",)]),
        ("phone\n555 1234\n555 9876\n", [("phone",), ("555 1234",), ("555 9876",)]),
        ("a,b\n x ,y\n", [("a", "b"), (" x ", "y")]),
    ],
)
def test_headers_and_single_columns(save, read, text, rows):
    assert read(save(text)) == rows


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n",
        "   1    2\n   2    3\n",
        "1 2\n2\t3\n",
        "1\t2 \r\n2\t3 \r\n",
        "% sym unweighted\n% 3\n1 2\n2 3\n",
        "# from to\n1 2\n# more\n2 3\n# the end\n",
        "%%MatrixMarket matrix coordinate pattern general\n% a note\n3 3 2\n1 2\n2 3\n",
    ],
)
def test_blank_separated_lists(save, read, text):
    assert read(save(text, "edges.txt"))[1:] == [(1, 2), (2, 3)]


def test_each_guess_can_be_overridden(save, read):
    path = save("x:y\n'a:b':NA\n\"c:d\n".encode("cp437"))
    assert read(path, separator=":", quote="'", null="NA", encoding="cp437", header="none") == [
        ("column1", "column2"), ("x", "y"), ("a:b", None), ('"c', "d"),
    ]  # fmt: skip
    assert read(save("a,b\nc,d\ne,f\n"), header=2) == [("c", "d"), ("e", "f")]
    assert read(save('a,b\n"c!"",d\n'), escape="!")[1] == ('c"', "d")
    assert read(save("a, b\nc, d\n"), separator=",")[1] == ("c", " d")
    assert read(save('a,b\n\n"c\n'), format="lines") == [("line",), ("a,b",), (None,), ('"c',)]


@pytest.mark.parametrize(
    "override",
    [{"separator": "ab"}, {"separator": '"'}, {"encoding": "runes"}, {"encoding": "hex"},
     {"header": 9}, {"format": "doc"}, {"decimal": ";"}, {"date_format": "dd/mm/yyyy"}],
)  # fmt: skip
def test_a_bad_override_is_refused(save, read, override):
    with pytest.raises(UsageError):
        read(save(CLEAN), **override)


def test_guesses_are_reported(save, read, caplog):
    read(save(f"{'Long title ' * 20}\n{CLEAN}".encode("cp1252")))
    assert "read as cp1252" in caplog.text
    assert "Long ')." in caplog.text


def test_a_plain_file_needs_no_heavy_library(save):
    script = (
        "import sys, sqlssj; sqlssj.sql('FROM t', table={'t': sys.argv[1]}).count();"
        "print({'polars', 'pyarrow', 'pandas'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, save('id,name\n1,"Lee, Ann"\n2,5%; a|b\n')]
    assert subprocess.check_output(command, text=True) == "set()\n"
