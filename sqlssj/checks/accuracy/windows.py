"""Recognises the conditions that hold only for values near each other, or in order."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations, product

from sqlssj.checks.accuracy import terms
from sqlssj.checks.accuracy.search import Search
from sqlssj.checks.accuracy.terms import FLIPPED, Term
from sqlssj.checks.kinds import NUMBERS, TIMES, Kind, is_zoned, kind_of

_DAY = 86400.0
_UNITS = {"microsecond": 1e-6, "millisecond": 1e-3, "second": 1.0, "minute": 60.0, "hour": 3600.0,
          "day": _DAY}  # fmt: skip


@dataclass(frozen=True)
class Order:
    """`source op target`."""

    source: Term
    op: str
    target: Term


@dataclass(frozen=True)
class Gap:
    """An expression that grows with `first - second`, where each is of another side."""

    first: Term
    second: Term
    unit: float = 1.0  # what 1 of the expression is on the line of numbers or of seconds
    coarse: bool = False  # it is rounded, at most to whole units

    def of(self, side: str) -> Term:
        return self.first if self.first.side == side else self.second


@dataclass(frozen=True)
class Nearness:
    """`abs(gap) <= margin`, or `abs(gap) / divisor <= margin`. Strictness does not matter here."""

    gap: Gap
    margin: Term
    divisor: Term | None = None

    @property
    def sides(self) -> set[str]:
        """Those on which the width depends."""
        return self.margin.sides | (self.divisor.sides if self.divisor else set())


@dataclass(frozen=True)
class Window:
    """In every match, `point` lies from `low` to `high`. All three are SQL for doubles."""

    point_side: str  # the other side has the two ends
    point: str
    low: str
    high: str
    finite: bool = False  # it holds only if no point is infinite or NaN


def order(term: Term) -> Order | None:
    if term.op not in FLIPPED or not (pair := terms.across(term)):
        return None
    return Order(pair[0], term.op if term.args[0] == pair[0] else FLIPPED[term.op], pair[1])


def nearness(term: Term) -> Nearness | None:
    if term.op not in FLIPPED:
        return None
    distance, margin = _smaller_first(term)
    if distance.op == "round" and all(each.sql.isdecimal() for each in distance.args[1:]):
        near = nearness(terms.compare("<=", distance.args[0], margin))
        return (
            replace(near, gap=replace(near.gap, coarse=True)) if near and not near.divisor else None
        )
    divisor = None
    if distance.op == "/":
        distance, divisor = distance.args
    if distance.op == "abs" and distance.args[0].op == "/" and divisor is None:
        inner, divisor = distance.args[0].args
    elif distance.op == "abs":
        [inner] = distance.args
    else:
        return None
    gap = _gap(inner)
    return Nearness(gap, margin, divisor) if gap else None


def is_settled_by_extremes(term: Term) -> bool:
    """Whether, if any target value passes, the least or the greatest does."""
    if term.op == "<>" or term.op in FLIPPED:
        if terms.across(term):
            return True
        return term.op in FLIPPED and any(
            _gap(gap) and "target" not in other.sides for gap, other in (term.args, term.args[::-1])
        )
    return False


def windows(search: Search) -> list[Window]:
    """Each is somewhat wider than its conditions, which are tested again on the pairs found."""
    line = _Line(search)
    ends = [end for each in search.residuals for end in line.ends(each)]
    found = (
        Window(low.side, low.point, low.sql, high.sql)
        for low, high in product(ends, ends)
        if low.is_low and not high.is_low and low.point == high.point
    )
    shares = (line.share(each) for each in search.residuals)
    return list(dict.fromkeys([*found, *filter(None, shares)]))


def position(sql: str, own: Term, other: Term) -> str | None:
    """The value as a double, in the order in which the two terms compare."""
    kinds = {kind_of(each.type) if each.type else Kind.OTHER for each in (own, other)}
    if kinds <= NUMBERS:
        return sql if own.type == "DOUBLE" else f"{sql}::DOUBLE"
    if kinds == {Kind.TIME}:
        return f"epoch({sql})"
    if len(kinds) > 1 or not kinds <= TIMES:
        return None
    instant = sql + "::TIMESTAMPTZ" * (is_zoned(other.type) and not is_zoned(own.type))
    return f"if(isinf({sql}), if({sql} > '1970-01-01', 1e300, -1e300), epoch({instant}))"


def _proportion(term: Term) -> tuple[Gap, Term] | None:
    """A gap and a constant, if the gap can be at most that share of the larger magnitude."""

    def is_larger(bound: Term, gap: Gap) -> bool:
        sizes = {each.args[0] if each.op == "abs" else each for each in bound.args}
        return bound.op == "greatest" and sizes == {gap.first, gap.second}

    if (near := nearness(term)) and not near.gap.coarse:
        if near.divisor is not None:
            positive = all(each.op == "abs" for each in near.divisor.args)
            fits = positive and is_larger(near.divisor, near.gap) and not near.margin.sides
            return (near.gap, near.margin) if fits else None
        for share, bound in permutations(near.margin.args if near.margin.op == "*" else (), 2):
            if not share.sides and is_larger(bound, near.gap):
                return near.gap, share
    match _smaller_first(term) if term.op in FLIPPED else None:
        case (Term(op="abs", args=(Term(op="-", args=(ratio, Term(sql="1"))),)), share):
            if ratio.op == "/" and terms.across(ratio) and not share.sides:
                return Gap(ratio.args[0], ratio.args[1]), share
    return None


def _smaller_first(term: Term) -> tuple[Term, Term]:
    left, right = term.args
    return (left, right) if term.op.startswith("<") else (right, left)


def _gap(term: Term) -> Gap | None:
    if term.op == "epoch" and term.args[0].type == "INTERVAL":
        return _gap(term.args[0])
    gap = None
    if term.op == "-" and terms.across(term):
        first, second = term.args
        gap = Gap(first, second, _DAY if first.type == second.type == "DATE" else 1.0)
    elif term.op in ("date_diff", "datediff", "date_sub", "datesub") and len(term.args) == 3:
        part, second, first = term.args
        unit = _UNITS.get(part.sql.strip("'").lower().removesuffix("s"))
        if unit and {first.side, second.side} == {"source", "target"}:
            gap = Gap(first, second, unit, coarse=True)
    return gap if gap and position("x", gap.first, gap.second) else None


@dataclass(frozen=True)
class _End:
    side: str  # of the point
    point: str
    is_low: bool
    sql: str


@dataclass(frozen=True)
class _Line:
    """Puts the terms of a search on the line of doubles."""

    search: Search

    def ends(self, term: Term) -> Iterator[_End]:
        if term.op not in FLIPPED:
            return
        smaller, larger = _smaller_first(term)
        if terms.across(term):
            for side in ("source", "target"):
                yield from self._end(Gap(smaller, larger), side, "0", at_most=True)
        elif near := nearness(term):
            yield from self._around(near)
        else:
            for gap, margin in ((_gap(smaller), larger), (_gap(larger), smaller)):
                if gap and len(margin.sides) < 2 and (reach := self._amount(margin, gap)):
                    side = "target" if margin.sides == {"source"} else "source"
                    yield from self._end(gap, side, reach, at_most=margin is larger)

    def share(self, term: Term) -> Window | None:
        """A gap within a share r of the larger value is within r / (1 - r) of the target's."""
        if (found := _proportion(term)) is None:
            return None
        gap, share = found
        if not all(
            each.type and kind_of(each.type) in NUMBERS for each in (gap.first, gap.second, share)
        ):
            return None
        rate, size = f"({share.sql})::DOUBLE", f"abs({self.search.names[gap.of('target')]}::DOUBLE)"
        reach = f"if({rate} BETWEEN 0 AND 0.9, {rate} / (1 - {rate}) * {size}, 'inf'::DOUBLE)"
        ends = [
            *self._end(gap, "source", reach, True),
            *self._end(gap, "source", f"-({reach})", False),
        ]
        low, high = sorted(ends, key=lambda end: not end.is_low)
        return Window("source", low.point, low.sql, high.sql, finite=True)

    def _around(self, near: Nearness) -> Iterator[_End]:
        if len(near.sides) == 2 or not (reach := self._amount(near.margin, near.gap)):
            return
        if near.divisor is not None:
            if not (divisor := self._amount(near.divisor, Gap(near.divisor, near.divisor))):
                return
            # Over a negative divisor, any distance may pass.
            reach = f"if({divisor} > 0, {reach} * {divisor}, 'inf'::DOUBLE)"
        side = "target" if near.sides == {"source"} else "source"
        yield from self._end(near.gap, side, reach, at_most=True)
        yield from self._end(near.gap, side, f"-({reach})", at_most=False)

    def _amount(self, margin: Term, gap: Gap) -> str | None:
        sql = terms.rendered(margin, self.search.names)
        if margin.type == "INTERVAL":
            return f"epoch({sql})"
        if kind_of(margin.type) not in NUMBERS:
            return None
        return f"({sql})::DOUBLE" + f" * {gap.unit}" * (gap.unit != 1)

    def _end(self, gap: Gap, side: str, reach: str, at_most: bool) -> Iterator[_End]:
        """What `gap <= reach`, or `gap >= reach`, says of the value of `side`."""
        own = gap.of(side)
        other = gap.second if own is gap.first else gap.first
        point = position(self.search.names[own], own, other)
        start = position(self.search.names[other], other, own)
        if point is None or start is None:
            return
        # Room for rounding, for days of 25 hours and for years of 360 days.
        slack = f"abs({start}) * {1e-6 if 'FLOAT' in (own.type, other.type) else 1e-14}"
        if reach != "0":
            slack += f" + abs({reach}) * 0.05" + f" + {2 * gap.unit}" * gap.coarse
            start = f"{start} {'+' if own is gap.first else '-'} ({reach})"
        is_low = at_most != (own is gap.first)
        yield _End(side, point, is_low, f"{start} {'-' if is_low else '+'} ({slack})")
