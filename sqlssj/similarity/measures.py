"""The measures, and their thresholds as exact fractions."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from sqlssj.errors import UsageError, suggestion

Threshold = float | int | str | Decimal | Fraction

MOST_OVERLAP = 10**9
_PLAIN_DENOMINATOR = 10**6


@dataclass(frozen=True)
class Measure:
    name: str
    directed: bool = False  # (a, b) and (b, a) may differ
    counts: bool = False  # its value is a number of tokens, not a ratio
    power: int = 1  # the power of its value that is a ratio of integers

    def threshold(self, given: Threshold) -> Fraction:
        """The threshold that the user meant: 0.8 is 4/5, and the float 5/6 is 5/6."""
        try:
            value = Fraction(given) if "/" in str(given) else _exact(Decimal(str(given).strip()))
        except (ValueError, ArithmeticError):
            value = Fraction(0)
        if self.counts and not (value.denominator == 1 and 1 <= value <= MOST_OVERLAP):
            raise UsageError(
                f"The threshold for overlap is a whole number of tokens, at least 1, not {given}."
            )
        if not self.counts and not 0 < value <= 1:
            raise UsageError(
                f"The threshold must be above 0 and at most 1, such as 0.8, not {given}."
            )
        plain = value.limit_denominator(_PLAIN_DENOMINATOR)
        return plain if abs(plain - value) <= value / 10**15 else value

    def fraction(self, threshold: Fraction) -> dict[str, int]:
        """The variables `p` and `q`, small enough for products with sizes to fit an integer."""
        bound = _rounded_up(threshold**self.power, 10**9 if self.power == 1 else 10**12)
        return {"p": bound.numerator, "q": bound.denominator}


MEASURES = {
    each.name: each
    for each in (
        Measure("jaccard"),
        Measure("cosine", power=2),
        Measure("dice"),
        Measure("overlap", counts=True),
        Measure("containment", directed=True),
    )
}


def find_measure(name: str) -> Measure:
    if name.lower() not in MEASURES:
        raise UsageError(f"Unknown measure {name!r}. {suggestion(name, MEASURES)}")
    return MEASURES[name.lower()]


def _exact(number: Decimal) -> Fraction:
    if not number.is_finite() or abs(number.adjusted()) > 400:
        raise ValueError(number)
    return Fraction(number)


def _rounded_up(value: Fraction, most: int) -> Fraction:
    """The least fraction from `value` up whose denominator is at most `most`.

    No similarity with such a denominator lies between the two, so the same pairs pass.
    """
    near = value.limit_denominator(most)
    if near >= value:
        return near
    # The next term of the Farey sequence: the c/d with c*b - a*d = 1 and the greatest d.
    a, b = near.numerator, near.denominator
    d = most - (most + pow(a, -1, b)) % b
    return Fraction((1 + a * d) // b, d)
