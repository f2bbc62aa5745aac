import duckdb
import pytest


@pytest.fixture
def table():
    """An Arrow table from `VALUES` rows, which may use any DuckDB type."""
    con = duckdb.connect()
    con.execute("SET TimeZone = 'UTC'")

    def make(columns, rows):
        return con.sql(f"FROM (VALUES {rows}) AS made({columns})").to_arrow_table()

    return make


@pytest.fixture
def csv(tmp_path):
    """The paths of files with these texts, in which `|` ends a line."""

    def write(*texts):
        paths = [tmp_path / f"{name}.csv" for name in ("source", "target")][: len(texts)]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text.replace("|", "\n") + "\n", encoding="utf-8")
        return paths

    return write
