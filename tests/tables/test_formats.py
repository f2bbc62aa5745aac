import gzip
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import fastavro
import openpyxl
import pandas
import polars
import pyarrow
import pyarrow.orc
import pyarrow.parquet
import pytest

import sqlssj
from sqlssj import InputError, UsageError

FORMATS = ["parquet", "orc", "avro", "csv", "tsv", "csv.gz", "jsonl", "jsonl.zst", "json", "xlsx"]
SCALARS = [
    "true", "1::TINYINT", "9223372036854775807", "18446744073709551615::UBIGINT",
    "12345678901234567890123456789::HUGEINT", "1.5::FLOAT", "1e300", "1.28", "-327.69",
    "'007'", "'a\"b' || chr(10) || 'é,'", "DATE '9999-12-31'", "DATE '0001-01-01'",
    "TIMESTAMP '9999-12-31 23:59:59.123456'", "TIMESTAMP '1969-12-31 23:59:59.5'",
    "TIMESTAMP_S '2020-01-01 00:00:01'", "TIMESTAMPTZ '2020-01-01 00:00:00+02'",
    "TIME '01:02:03.5'", "TIMETZ '01:02:03+01'", "INTERVAL '1 month 1 microsecond'",
    "'550e8400-e29b-41d4-a716-446655440000'::UUID", "'a'::ENUM('a', 'b')", "'\\x00\\xff'::BLOB",
    "NULL", "[1, NULL, 2]", "['a,b', NULL]", "[1, 2]::INT[2]", "[1::UTINYINT]",
]  # fmt: skip
NESTED = [
    "[[1], []]", "{'a': 1, 'b c': ['x']}", "[{'a': DATE '2020-01-01'}]", "MAP {'a': 1.28}",
    "{'a': {'b': 1}, 'c': {'d': 2}}", "[12345678901234567890123::HUGEINT]", "'nan'::DOUBLE",
    "12345678901234567.89", "TIMESTAMP_NS '2020-01-01 00:00:00.123456789'",
]  # fmt: skip
AS_TEXT = "SELECT COLUMNS(*)::VARCHAR FROM t"


def assert_round_trip(read, path, values):
    columns = ", ".join(f"{value} AS c{place}" for place, value in enumerate(values))
    query = f"SELECT 1 AS id, {columns} UNION ALL BY NAME SELECT 2 AS id"
    assert sqlssj.sql(query).write(path) == 2
    expected = sqlssj.sql(f"WITH t AS ({query}) {AS_TEXT} ORDER BY 1").pl().rows()
    assert sorted(read(path, AS_TEXT)[1:]) == expected


@pytest.mark.parametrize("extension", FORMATS)
def test_values_survive_every_format(read, tmp_path, extension):
    assert_round_trip(read, tmp_path / f"out.{extension}", SCALARS)


@pytest.mark.parametrize("extension", ["parquet", "orc", "avro", "csv", "xlsx"])
def test_nested_and_precise_values_survive(read, tmp_path, extension):
    assert_round_trip(read, tmp_path / f"out.{extension}", NESTED)


@pytest.mark.parametrize("extension", FORMATS)
def test_odd_paths_and_names(read, tmp_path, extension):
    folder = tmp_path / "id=9" / 'it\'s [a] "b" {é}*'
    folder.mkdir(parents=True)
    path = folder / f"o'ut [1].{extension.upper()}"
    sqlssj.sql('SELECT 1 AS id, 2 AS "order", 3 AS "a""b", 4 AS "x.y z", 5 AS id').write(path)
    expected = [("id", "order", 'a"b', "x.y z", "id_1"), (1, 2, 3, 4, 5)]
    assert read(path) == read(folder) == read(folder / "o*") == expected


@pytest.mark.parametrize("extension", ["parquet", "orc", "avro", "csv", "xlsx"])
def test_no_rows_keep_their_columns(read, tmp_path, extension):
    path = tmp_path / f"out.{extension}"
    assert sqlssj.sql("SELECT 1 AS a, 'x' AS b WHERE false").write(path) == 0
    assert read(path) == [("a", "b")]


def test_other_libraries_read_our_avro(read, tmp_path):
    path = tmp_path / "out.avro"
    query = """SELECT (n / 100)::DECIMAL(9, 2) AS d,
        nullif(n % 3, 0) * 10000000000000000000 AS wide,
        CASE WHEN n % 5 <> 0 THEN range(abs(n) % 3) END AS items, to_timestamp(n) AS moment
        FROM range(-60000, 60000) t(n)"""
    sqlssj.sql(query).write(path)
    expected = [
        (Decimal(n) / 100, (abs(n) % 3 * (1 if n > 0 else -1) * 10**19) or None,
         list(range(abs(n) % 3)) if n % 5 else None, datetime.fromtimestamp(n, UTC))
        for n in range(-60000, 60000)
    ]  # fmt: skip
    with path.open("rb") as file:
        assert [tuple(row.values()) for row in fastavro.reader(file)] == expected
    assert read(path)[1:] == expected


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2"])
@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("long", 5, 5),
        (["long", "string"], 5, "5"),
        ({"type": "map", "values": "long"}, {"a": 1}, [("a", 1)]),
        ({"type": "enum", "name": "e", "symbols": ["A"]}, "A", "A"),
    ],
)
def test_avro_of_other_writers(read, tmp_path, codec, kind, value, expected):
    schema = {"type": "record", "name": "r", "fields": [{"name": "v", "type": kind}]}
    with (tmp_path / "in.avro").open("wb") as out:
        fastavro.writer(out, schema, [{"v": value}], codec=codec)
    assert read(tmp_path / "in.avro") == [("v",), (expected,)]


@pytest.mark.parametrize("extension", ["parquet", "orc", "avro", "jsonl", "csv"])
def test_later_files_keep_their_columns_and_fractions(read, tmp_path, extension):
    sqlssj.sql("SELECT 1 AS x").write(tmp_path / f"a.{extension}")
    sqlssj.sql("SELECT 'new' AS y, 1.5::DOUBLE AS x").write(tmp_path / f"b.{extension}")
    assert read(tmp_path / f"*.{extension}") == [("x", "y"), (1, None), (1.5, "new")]


@pytest.mark.parametrize("extension", ["parquet", "orc", "avro", "jsonl", "csv"])
@pytest.mark.parametrize("column", ["n", "file_index"])
def test_hive_folders(read, save, tmp_path, extension, column):
    for n, folder in enumerate(["y=2023/c=a%2Fb", "y=2024/c=__HIVE_DEFAULT_PARTITION__"], 5):
        part = save("junk", f"t/{folder}/.part.crc").with_name(f"part.{extension}")
        sqlssj.sql(f"SELECT {n} AS {column}").write(part)
        part.rename(part.with_name("000000_0"))
    save("", "t/_SUCCESS")
    save("junk", "t/_temporary/0/part.csv")
    assert read(tmp_path / "t") == [(column, "y", "c"), (5, 2023, "a/b"), (6, 2024, None)]


def test_empty_parts_of_a_folder_are_no_fault(read, save):
    save("", "t/part-0.csv")
    assert read(save("a,b\nx,y\n", "t/part-1.csv").parent) == [("a", "b"), ("x", "y")]


@pytest.mark.parametrize("extension", ["csv", "orc", "parquet"])
def test_folders_that_spark_wrote(read, shared, extension):
    [folder] = (shared / "griffin" / "spark_dirs").glob(f"*{extension}*")
    assert sorted(read(folder)[1:]) == [("Ivan", 32), ("Joey", 14)]


@pytest.mark.parametrize("extension", ["parquet", "orc", "avro", "jsonl", "jsonl.gz", "xlsx"])
def test_a_damaged_file_gives_our_error(read, save, tmp_path, extension):
    whole = tmp_path / f"whole.{extension}"
    sqlssj.sql("SELECT n, md5(n::VARCHAR) AS text FROM range(2000) t(n)").write(whole)
    content, noise = whole.read_bytes(), random.Random(1).randbytes(3000)
    for damaged in (b"", content[: len(content) // 2 + 7], noise):
        with pytest.raises(InputError, match="damaged"):
            read(save(damaged, f"damaged.{extension}"))
    with pytest.raises(InputError):
        read(save(content[:4] + noise + content[3004:], f"damaged.{extension}"))


@pytest.mark.parametrize(
    ("name", "message"),
    [("none.csv", "no such file"), ("*.orc", "no such file"), ("s3://b/k.csv", "only local"),
     ("x" * 300, "too long"), ("", "empty")],
)  # fmt: skip
def test_paths_that_lead_nowhere(read, monkeypatch, tmp_path, name, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        read(name)


def test_a_delta_table_is_refused(read, save):
    with pytest.raises(InputError, match="Delta"):
        read(save("{}", "t/_delta_log/0.json").parents[1])


def test_a_compressed_binary_file(read, save, tmp_path):
    pyarrow.orc.write_table(pyarrow.table({"a": [1]}), tmp_path / "a.orc")
    assert read(save(gzip.compress((tmp_path / "a.orc").read_bytes()), "a.orc.gz"))[1] == (1,)


def test_json_is_typed_by_all_its_rows(read, save):
    text = '{"n": 1, "day": "2024-01-31"}\n' * 30_000 + '{"n": 1.5, "late": "007"}\n'
    rows = read(save(text, "t.jsonl"))
    assert (rows[1], rows[-1]) == ((1, "2024-01-31", None), (Decimal("1.5"), None, "007"))


def test_json_of_mixed_kinds(read, save):
    text = '{"a": 1, "b": {"c d": [null]}}\n{"a": "x", "b": {"e": {}}}\n{"a": [1]}\n'
    assert read(save(text, "t.jsonl"), 'SELECT a, b."c d", b.e FROM t')[1:] == [
        ("1", [None], None), ("x", None, "{}"), ("[1]", None, None),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "text", ["[1, 2]", '{"a": 1}\n5\n', "{}", '{"a": 1, "A": 2}', '{"": 1}', '{"a": {"": 1}}']
)
def test_json_that_is_no_table(read, save, text):
    with pytest.raises(InputError, match=r"t\.json"):
        read(save(text, "t.json"))


@pytest.mark.parametrize(
    "make",
    [
        pyarrow.table,
        polars.DataFrame,
        polars.LazyFrame,
        pandas.DataFrame,
        lambda data: polars.DataFrame(data).cast({"b": polars.Categorical}),
        lambda data: pyarrow.table(data).to_reader(),
        lambda data: duckdb.connect().from_arrow(pyarrow.table(data)),
    ],
)
def test_frames_can_be_read_twice(read, make):
    rows = read(make({"a": [1, 2], "b": ["007", "8"]}), "FROM t UNION ALL FROM t")
    assert rows == [("a", "b"), *[(1, "007"), (2, "8")] * 2]


def test_what_is_no_table_is_refused(read):
    with pytest.raises(UsageError, match="not a dict"):
        read({"a": [1]})


def test_a_workbook_as_people_keep_it(read, tmp_path):
    book = openpyxl.Workbook()
    rows = [[], [None, "Orders"], [], [None, "id", "day", "price"],
            [None, "007", datetime(2024, 1, 2), 0.1], [],
            [None, 8, date(2024, 3, 4), "#DIV/0!"]]  # fmt: skip
    for row in rows:
        book.active.append(row)
    book.create_sheet("lists").append(["a"])
    book["lists"].sheet_state = "hidden"
    book.save(path := tmp_path / "book.xlsx")
    assert read(path) == [
        ("id", "day", "price"), ("007", date(2024, 1, 2), "0.1"),
        ("8", date(2024, 3, 4), "#DIV/0!"),
    ]  # fmt: skip
    assert read(path, header=4) == read(path)
    book["lists"].sheet_state = "visible"
    book.save(path)
    with pytest.raises(InputError, match="--read sheet=NAME"):
        read(path)
    assert read(path, sheet="lists") == [("a",)]


FORMULAS = ["=1+1", "+SUM(A1)", "-2+cmd|'/c calc'!A0", "@SUM(A1)"]


def test_text_stays_text_in_a_workbook(tmp_path):
    texts = [*FORMULAS, "{=A1}", "007", "1-2", "http://example.org", "<r><t>a</t></r>", "<r>&</r>"]
    frame = pyarrow.table({"=name": texts})
    sqlssj.sql("FROM t", table={"t": frame}).write(tmp_path / "out.xlsx")
    [cells] = openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns
    assert [(c.data_type, c.value) for c in cells] == [("s", text) for text in ["=name", *texts]]


@pytest.mark.parametrize("text", [*FORMULAS, "a=b", "-5", "+44 20", "@ann"])
def test_csv_keeps_formulas_as_they_are_and_says_so(tmp_path, caplog, text):
    sqlssj.sql("SELECT getvariable('x') AS v", set={"x": text}).write(tmp_path / "out.csv")
    assert polars.read_csv(tmp_path / "out.csv", infer_schema=False).item() == text
    assert ("FILE.xlsx" in caplog.text) == (text in FORMULAS)


@pytest.mark.parametrize(
    ("name", "value"),
    [("out.txt", "1"), ("out.xls", "1"), ("out.orc.gz", "1"), ("none/out.csv", "1"),
     ("out.xlsx", "'infinity'::DATE"), ("out.avro", "MAP {1: 2}"),
     ("out.xlsx", "repeat('a', 40000)")],
)  # fmt: skip
def test_what_cannot_be_written_leaves_nothing(tmp_path, name, value):
    with pytest.raises(UsageError):
        sqlssj.sql(f"SELECT {value} AS v").write(tmp_path / name)
    assert not list(tmp_path.iterdir())
