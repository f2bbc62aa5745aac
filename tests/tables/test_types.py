from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

from sqlssj import InputError

MANY = 3_000  # rows, to get past the sample


def column(values, separator="|"):
    return f"key{separator}value\n" + "".join(f"k{separator}{value}\n" for value in values)


@pytest.mark.parametrize(
    "values",
    [["7", "007"], ["12E3", "5"], ["0x1F", "31"], ["NO", "yes"], ["+4912", "4913"], ["1", "n/a"],
     ["2024-02-30", "2024-02-28"], ["1e-999", "1e-9"], ["1" * 40, "1"], ["1,2,3", "1"],
     ["2024-01-01 00:00:00.123456789", "2024-01-01"]],
)  # fmt: skip
def test_a_column_stays_text_unless_every_value_fits(save, read, values):
    for rows in (values, [values[1]] * MANY + [values[0]]):
        assert [value for _, value in read(save(column(rows)))[1:]] == rows


@pytest.mark.parametrize(
    ("usual", "last", "value"),
    [
        ("1", "9223372036854775807", 2**63 - 1),
        ("1", "9223372036854775808", Decimal(2**63)),
        ("1", "1.6", Decimal("1.6")),
        ("1", "1,6", Decimal("1.6")),
        ("1", "1,234,567.5", Decimal("1234567.5")),
        ("1", "\u22123.5", Decimal("-3.5")),
        ("1", "1 234,5", Decimal("1234.5")),
        ("1.234", "1.234.567", 1234567),
        ("1", "1.5e-7", 1.5e-7),
        ("12345678901234567.88", "12345678901234567.89", Decimal("12345678901234567.89")),
        ("true", "FALSE", False),
        ("", "5", 5),
        ("", "2024-01-31", date(2024, 1, 31)),
        ("2024-01-31", "2024-01-31 10:30", datetime(2024, 1, 31, 10, 30)),
        ("2024-01-31", "2024-01-31T10:30:00+02:00", datetime(2024, 1, 31, 8, 30, tzinfo=UTC)),
        ("01/02/2024", "25/12/2024", date(2024, 12, 25)),
        ("01/02/2024", "12/25/2024 1:30 PM", datetime(2024, 12, 25, 13, 30)),
        ("1 Feb 2024", "25 Dec 2024", date(2024, 12, 25)),
        ("May 1, 2024", "December 25, 2024", date(2024, 12, 25)),
        ("10:00:00", "23:59:59.5", time(23, 59, 59, 500_000)),
    ],
)
def test_the_last_row_counts_as_much_as_the_first(save, read, usual, last, value):
    found = read(save(column([usual] * MANY + [last])))[-1][1]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "separator", "override", "value"),
    [
        ("01/02/2024", "|", {"date_format": "%m/%d/%Y"}, date(2024, 1, 2)),
        ("01/02/24", "|", {"date_format": "%d/%m/%y"}, date(2024, 2, 1)),
        ("1,234", "|", {"decimal": ","}, Decimal("1.234")),
        ("1.234", ";", {"decimal": ","}, 1234),
    ],
)
def test_an_ambiguous_value_fails_only_a_query_that_uses_it(
    save, read, text, separator, override, value
):
    path = save(column([text], separator))
    with pytest.raises(InputError, match=f"'{text}' in column 'value' is ambiguous. Use --read"):
        read(path)
    assert read(path, "SELECT key FROM t") == [("key",), ("k",)]
    assert read(path, **override)[1] == ("k", value)


def test_one_column_settles_another(save, read):
    path = save("a;b;c;d\n1.234;0,5;01/02/2024;25/12/2024\n")
    assert read(path)[1] == (1234, Decimal("0.5"), date(2024, 2, 1), date(2024, 12, 25))


def test_files_of_one_glob_share_their_types(save, read):
    save(column(["01/02/2024"]), "a.csv")
    folder = save(column(["12/25/2024"]), "b.csv").parent
    assert read(folder / "*.csv")[1] == ("k", date(2024, 1, 2))


def test_a_date_format_wins_over_numbers(save, read):
    assert read(save(column(["20240131"])), date_format="%Y%m%d")[1] == ("k", date(2024, 1, 31))
