import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import sqlssj
from sqlssj.engine.database import SESSION, WORKSPACE

EXAMPLES = Path(__file__).parents[2] / "examples" / "tables"
SPENDING = [
    "sql", EXAMPLES / "spending.sql", "--set", "least=20.5",
    "--table", f"orders={EXAMPLES / 'orders.csv'}",
    "--table", f"customers={EXAMPLES / 'customers.csv'}",
]  # fmt: skip
SPENT = [["name", "spent"], ["Zoë Müller", "1314.50"]]
JOB = f"-- A job.\n{SESSION}\n{WORKSPACE}\nCREATE TABLE x AS SELECT 5 AS n;\nFROM x;\n"


def test_a_file_with_tables_and_variables(cli):
    done = cli(*SPENDING)
    assert (done.code, done.rows) == (0, SPENT)
    assert "Orders, first quarter" in done.err
    assert cli(*SPENDING, "--count").out == "1\n"
    assert json.loads(cli(*SPENDING, "--json").out) == [{"name": "Zoë Müller", "spent": 1314.5}]


def test_the_script_runs_in_the_stock_shell_and_here(cli, shell):
    script = cli(*SPENDING, "--sql").out
    assert shell(script).rows == cli("sql", "--", script).rows == SPENT


def test_what_the_shell_cannot_read_is_staged(cli, shell, tmp_path):
    cli("sql", "SELECT 5 AS n", "-o", tmp_path / "t.orc")
    command = ["sql", "FROM t", "--table", f"t={tmp_path / 't.orc'}", "--sql"]
    assert "--stage DIR" in cli(*command).err
    assert shell(cli(*command, "--stage", tmp_path / "staged").out).rows == [["n"], ["5"]]


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("SELECT ';é' -- a comment", ";é"),
        ("SELECT 'é'; ; /* end */ -- ;", "é"),
        ("CREATE TABLE a AS SELECT 1; INSERT INTO a VALUES (2); SELECT count(*) FROM a;", "2"),
        ("PIVOT (SELECT 'k' AS k, 7 AS v) ON k USING sum(v)", "7"),
        ("CREATE TABLE p AS PIVOT (SELECT 'k' AS k, 7 AS v) ON k USING sum(v); FROM p", "7"),
        ("DESCRIBE SELECT 1 AS one", "one"),
        ("EXPLAIN SELECT 1", "physical_plan"),
        ("CALL range(3, 4)", "3"),
        (JOB, "5"),
    ],
)
def test_the_last_statement_gives_the_rows(cli, query, value):
    assert cli("sql", "--", query).rows[1][0] == value


def test_a_last_statement_without_rows_is_executed(cli, tmp_path):
    assert cli("sql", f"COPY (SELECT 1 AS a) TO '{tmp_path}/a.csv'").code == 0
    assert (tmp_path / "a.csv").read_text() == "a\n1\n"


@pytest.mark.parametrize(
    ("text", "kind"),
    [("5", "INTEGER"), ("0.55", "DECIMAL(3,2)"), ("true", "BOOLEAN"), ("007", "VARCHAR"),
     ("x'); SELECT 1; --", "VARCHAR"), ("a=b", "VARCHAR"), ("٣", "VARCHAR"), ("1٣", "VARCHAR")],
)  # fmt: skip
def test_variables_keep_their_text(cli, text, kind):
    done = cli("sql", "SELECT getvariable('v') AS v, typeof(v)", "--set", f"v={text}")
    assert done.rows[1] == [text, kind]


def test_one_input_can_be_overridden(cli):
    tables = ["--table", f"a={EXAMPLES}/visits.csv", "--table", f"b={EXAMPLES}/visits.csv"]
    reads = ["--read", "b.date_format=%m/%d/%Y", "--read", "date_format=%d/%m/%Y"]
    done = cli("sql", "SELECT min(a.day), min(b.day) FROM a, b", *tables, *reads)
    assert done.rows[1] == ["2024-02-01", "2024-01-02"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.sql"], "none.sql: no such file"),
        (["SELEC 1"], "syntax error"),
        ([" -- nothing"], "no SQL statement"),
        (["FROM nowhere"], "nowhere"),
        (["SELECT 'a'::INT"], "Could not convert"),
        (["SELECT $1"], "parameter"),
        (["FROM t", "--table", "t"], "NAME=VALUE"),
        (["FROM t", "--table", "t=none.csv"], "none.csv: no such file"),
        (["FROM t", "--table", "t=a.csv", "--table", "T=b.csv"], "letter case"),
        (["FROM t", "--table", f"t={EXAMPLES}/visits.csv"], "ambiguous"),
        (["SELECT 1", "--read", "seperator=;"], "separator"),
        (["SELECT 1", "-o", "out.docx"], "Cannot write"),
    ],
)
def test_bad_input_is_one_message(cli, arguments, message):
    done = cli("sql", *arguments)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize(
    ("arguments", "given"),
    [(["-"], "SELECT 2 AS n"), (["SELECT sum(a) AS n FROM t", "--table", "t=-"], "a\n1\n1\n")],
)
def test_standard_input(arguments, given):
    command = [Path(sys.executable).with_name("sqlssj"), "sql", *arguments]
    assert subprocess.check_output(command, input=given, text=True) == "n\n2\n"


def test_a_query_file_saved_by_notepad(cli, tmp_path):
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "q.sql").write_text("SELECT 'é'\r\n", encoding=encoding)
        assert cli("sql", tmp_path / "q.sql").rows[1] == ["é"]


def test_a_callers_connection_is_left_as_it_was():
    con = duckdb.connect()
    con.execute("CREATE TABLE t AS SELECT 1 AS id")
    tables = {"c": EXAMPLES / "customers.csv"}
    result = sqlssj.sql("SELECT city FROM t JOIN c USING (id)", table=tables, connection=con)
    assert result.pl().rows() == [("Köln",)]
    with pytest.raises(sqlssj.UsageError, match="connection="):
        sqlssj.sql(JOB, connection=con)
    assert con.sql("SHOW TABLES").fetchall() == [("t",)]
