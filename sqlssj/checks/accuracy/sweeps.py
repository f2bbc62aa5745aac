"""Shapes that find the one or two candidates that settle a probe, however large its group."""

from collections.abc import Sequence
from dataclasses import replace

from sqlssj.checks.accuracy.rounds import Round
from sqlssj.checks.accuracy.search import Search
from sqlssj.checks.accuracy.windows import Nearness, Order
from sqlssj.checks.clauses import all_of, select
from sqlssj.checks.kinds import NUMBERS, Kind, kind_of

# Below this many margins from zero, a double places a value in its band with room to spare.
_MOST_MARGINS = 2.0**40


def extremes(round: Round, search: Search) -> Round:
    """For one inequality."""
    [value] = search.values("target")
    name = search.names[value]
    ends = [f"min({name})", f"max({name})"]
    if value.type and kind_of(value.type) is Kind.FLOAT:
        ends.append(f"max({name}) FILTER (NOT isnan({name}))")
    keys = _candidate_keys(round)
    grouped = select(
        [*keys, f"[{', '.join(ends)}] AS ends"], f"FROM {round.candidates}", "GROUP BY ALL"
    )
    query = select([*keys, f"unnest(ends) AS {name}"], f"FROM ({grouped})")
    about = "If any value of a group passes, its least or its greatest does."
    round = round.with_candidates("extremes", query, about)
    return round.unmatched(search.test, "The source rows that neither extreme matches.")


def band_ends(round: Round, search: Search, near: Nearness) -> Round | None:
    """For one fixed tolerance on numbers; None if doubles are too coarse to tell its bands apart.

    A band is narrower than the range that a probe accepts, so that range cannot lie strictly
    between a band's least and greatest value. Bands also spread a large group over many tasks.
    """
    source, target = near.gap.of("source"), near.gap.of("target")
    kinds = {kind_of(each.type) for each in (source, target, near.margin)}
    if near.sides or near.divisor or near.gap.coarse or not kinds <= NUMBERS:
        return None
    probe, value = search.names[source], search.names[target]
    finite = f"isfinite({value}::DOUBLE)"
    [(margin,)] = round.steps.run.fetch(f"SELECT ({near.margin.sql})::DOUBLE")
    tasks = round.steps.partials(round.candidates, [f"max(abs({value}::DOUBLE))"], finite)
    # Against a FLOAT, other numbers are rounded to 24 bits before they are subtracted.
    rounded = source.type != target.type and "FLOAT" in (source.type, target.type)
    most = _MOST_MARGINS / 2**24 if rounded else _MOST_MARGINS
    if not margin or not max(size or 0 for (size,) in tasks) < margin * most < 1e300:
        return None
    width, reach = f"{1.8 * margin!r}::DOUBLE", f"{1.05 * margin!r}::DOUBLE"
    keys = _candidate_keys(round)
    ends = select(
        [*keys, f"min({value}) AS low", f"max({value}) AS high"],
        f"FROM {round.candidates}",
        f"WHERE {finite}",
        f"GROUP BY {', '.join([*keys, f'floor({value} / {width})'])}",
    )
    first, last = f"floor((low - {reach}) / {width})", f"floor((high + {reach}) / {width})"
    bands = f"unnest(generate_series({first}::BIGINT, {last}::BIGINT)) AS candidate_band"
    about = "The least and greatest value of each band, under every band that they can reach."
    query = select([*keys, "low", "high", bands], f"FROM ({ends})")
    round = round.with_candidates("band_ends", query, about, view=True)
    banded = f"SELECT *, TRY_CAST(floor({probe}::DOUBLE / {width}) AS BIGINT) AS probe_band"
    round = replace(
        round,
        probes=round.steps.map("banded", round.probes, f"{banded}\nFROM {round.probes}"),
        keys=[*round.keys, ("probe_band", "candidate_band")],
    )
    tests = [replace(search, names=search.names | {target: end}).test[0] for end in ("low", "high")]
    return round.unmatched([f"({' OR '.join(tests)})"], "The source rows near no end of a band.")


def nearest(round: Round, search: Search, near: Nearness) -> Round:
    """For one tolerance that does not depend on the target."""
    probe, value = (search.names[near.gap.of(side)] for side in ("source", "target"))
    looks = {">=": "at or below", "<": "above"}
    if near.sides and near.gap.of("source").type in ("FLOAT", "DOUBLE"):
        # Infinity is within its own infinite margin of every value but itself.
        endless = round.steps.partials(round.probes, ["count(*)"], f"{probe} = 'inf'")
        looks |= {">": "below"} if any(count for (count,) in endless) else {}
    for op, where in looks.items():
        about = f"The source rows that the nearest value {where} does not match."
        round = _as_of(round, round.candidates, f"{probe} {op} {value}", search.test, about)
    return round


def staircase(round: Round, search: Search, first: Order, second: Order) -> Round:
    """For two inequalities: of the candidates that pass the first, try the best for the second."""
    step, height = search.names[first.target], search.names[second.target]
    keys = _candidate_keys(round)
    partition = f"PARTITION BY {', '.join(keys)} " * bool(keys)
    best = "max" if second.op.startswith("<") else "min"
    direction = "ASC" if first.op.startswith(">") else "DESC"
    stairs = select(
        [*keys, f"{step} AS step", f"{best}({height}) OVER passed AS height"],
        f"FROM {round.candidates}",
        f"WHERE {step} IS NOT NULL",
        f"WINDOW passed AS ({partition}ORDER BY {step} {direction})",
    )

    def against(order: Order, column: str) -> str:
        return f"{search.names[order.source]} {order.op} {column}"

    about = "The source rows for which no target row passes both inequalities."
    return _as_of(round, f"({stairs})", against(first, "step"), [against(second, "height")], about)


def _as_of(round: Round, candidates: str, order: str, test: Sequence[str], about: str) -> Round:
    query = (
        f"SELECT {round.probes}.*\nFROM {round.probes}\nASOF LEFT JOIN {candidates}\n"
        f"    ON {round.on([order])}\nWHERE ({all_of(test)}) IS NOT TRUE"
    )
    return round.keep(query, about)


def _candidate_keys(round: Round) -> list[str]:
    return list(dict.fromkeys(key for _, key in round.keys))
