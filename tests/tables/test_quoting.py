from datetime import date, datetime
from decimal import Decimal

import duckdb
import pytest

from sqlssj.quoting import comment, identifier, literal

TEXTS = [
    "a'b",
    'a"b',
    "a\\",
    "x'); SELECT 1; --",
    "two\nlines",
    "cr\r, 2",
    "{}",
    "$1 ?",
    "語\u2028, 2",
]
VALUES = [None, True, -5, 2**100, Decimal("-0.10"), 0.1, float("inf"), date(1, 2, 3), "a\0b", "",
          datetime(2024, 1, 2, 3, 4, 5, 6), ["a'", None], {"k'": [1]}]  # fmt: skip


@pytest.mark.parametrize("value", TEXTS + VALUES)
def test_a_literal_gives_its_value(value):
    assert duckdb.connect().execute(f"SELECT {literal(value)}").fetchall() == [(value,)]


@pytest.mark.parametrize("text", TEXTS)
def test_names_and_comments_stay_text(text):
    relation = duckdb.connect().sql(f"SELECT 1 AS {identifier(text)}\n{comment(text)}\n")
    assert relation.columns == [text]
