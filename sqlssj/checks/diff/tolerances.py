"""How far apart two values may be and still count as the same."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from sqlssj.checks.columns import Column
from sqlssj.checks.equality import Amounts, numeric_amounts, time_amounts
from sqlssj.checks.kinds import MOST_DIGITS, NUMBERS, TIMES, digits
from sqlssj.errors import UsageError, suggestion
from sqlssj.quoting import literal

EVERY_COLUMN = "*"
Margin = str | float | Decimal | timedelta
Tolerances = Margin | Mapping[str, Margin] | None

_MARGIN = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?) *(%|[a-z]*)")
_UNITS = {
    "ns": 1,
    "us": 10**3,
    "ms": 10**6,
    "s sec second seconds": 10**9,
    "m min minute minutes": 60 * 10**9,
    "h hour hours": 3600 * 10**9,
    "d day days": 86400 * 10**9,
}
_NANOSECONDS = {name: count for names, count in _UNITS.items() for name in names.split()}


@dataclass(frozen=True)
class Tolerance:
    """Two amounts are close if they are within either margin."""

    amounts: Amounts
    absolute: Decimal | None
    relative: Decimal | None = None  # a share of the larger magnitude

    def close(self, first: str, second: str) -> str:
        """SQL that is true or false, never NULL, for two amounts."""
        tests = []
        if self.absolute is not None:
            tests.append(self._within(first, second, self.absolute, relative=False))
        if self.relative is not None:
            tests.append(self._within(first, second, self.relative, relative=True))
        return " OR ".join(tests)

    def _within(self, first: str, second: str, margin: Decimal, relative: bool) -> str:
        """Exact amounts use doubles only where the arithmetic needs more than 38 digits."""

        def test(type: str, bound: str) -> str:
            a, b = f"({first})::{type}", f"({second})::{type}"
            if not relative:
                return f"abs({a} - {b}) <= {bound}"
            larger = f"greatest(abs({a}), abs({b}))"
            return f"isfinite(({a} - {b})::DOUBLE) AND abs({a} - {b}) <= {bound} * {larger}"

        attempts = [test("DOUBLE", literal(float(margin))), "false"]
        if self.amounts.type != "DOUBLE":
            scale = digits(self.amounts.type)[1]
            margin_digits = max(margin.adjusted(), 0) - min(int(margin.as_tuple().exponent), 0)
            if scale + margin_digits < MOST_DIGITS:
                wide = f"DECIMAL({MOST_DIGITS},{scale})"
                attempts.insert(0, f"TRY({test(wide, literal(margin))})")
        return f"coalesce({', '.join(attempts)})"


@dataclass(frozen=True)
class _Margins:
    absolute: Decimal | None = None
    relative: Decimal | None = None
    nanoseconds: Decimal | None = None

    def for_numbers(self, column: Column) -> Tolerance | None:
        if self.absolute is None and self.relative is None:
            return None
        amounts = numeric_amounts(column.source, column.target)
        return Tolerance(amounts, self.absolute, self.relative) if amounts else None

    def for_times(self, column: Column) -> Tolerance | None:
        if self.nanoseconds is None:
            return None
        amounts = time_amounts(column.source, column.target)
        return Tolerance(amounts, self.nanoseconds) if amounts else None


def named_tolerances(given: Tolerances, columns: Sequence[Column]) -> dict[str, Tolerance]:
    """Those that are given for a column by its name in either table."""
    by_name = {
        operand.name.strip().casefold(): column
        for side in ("target", "source")
        for column in columns
        for operand in [getattr(column, side)]
    }
    found = {}
    for name, text in _by_column(given).items():
        if name == EVERY_COLUMN:
            continue
        if (column := by_name.get(name.strip().casefold())) is None:
            hint = suggestion(name, [each.name for each in columns])
            raise UsageError(f"--tolerance: no compared column is named {name!r}. {hint}")
        margins = _margins(text)
        if (tolerance := margins.for_numbers(column) or margins.for_times(column)) is None:
            raise UsageError(
                f"--tolerance: {text} does not suit {column.name!r}, which is "
                f"{column.source.type}. Numbers take 0.01 or 1%; dates and times take 5s or 1d."
            )
        found[column.name] = tolerance
    return found


def general_tolerances(given: Tolerances, columns: Sequence[Column]) -> dict[str, Tolerance]:
    """The one that is given for every column, for each column of numbers or times that it suits."""
    if (text := _by_column(given).get(EVERY_COLUMN)) is None:
        return {}
    margins, found = _margins(text), {}
    for column in columns:
        kinds = {column.source.kind, column.target.kind}
        if kinds & NUMBERS:
            found[column.name] = margins.for_numbers(column)
        elif kinds & TIMES:
            found[column.name] = margins.for_times(column)
    return {name: tolerance for name, tolerance in found.items() if tolerance}


def _by_column(given: Tolerances) -> Mapping[str, Margin]:
    if given is None:
        return {}
    return given if isinstance(given, Mapping) else {EVERY_COLUMN: given}


def _margins(given: Margin) -> _Margins:
    """Reads `0.01`, `1%`, `5s`, or several of those joined by `or`."""
    if isinstance(given, timedelta):
        given = f"{given // timedelta(microseconds=1)}us"
    margins = {}
    for part in str(given).lower().split(" or "):
        found = _MARGIN.fullmatch(part.strip())
        if found is None or found[2] not in ("", "%", *_NANOSECONDS):
            raise UsageError(
                f"--tolerance takes an amount such as 0.01, a share such as 1% or a time such as "
                f"5s, not {str(given)!r}."
            )
        number, unit = Decimal(found[1]), found[2]
        if unit in _NANOSECONDS:
            margins["nanoseconds"] = number * _NANOSECONDS[unit]
        elif unit:
            margins["relative"] = number / 100
        else:
            margins["absolute"] = number
    return _Margins(**margins)
