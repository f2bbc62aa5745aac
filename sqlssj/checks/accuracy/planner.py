"""Picks the shape of the search from the rule's conditions and the sizes of their groups.

Apache Griffin groups by the rule's equalities and tests every pair in a group, which is quadratic
in the largest group. That is the shape here only while groups are small, or nothing else applies.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from sqlssj.checks.accuracy import grids, rounds, sweeps, terms, windows
from sqlssj.checks.accuracy.rounds import Round, Sizes, Steps
from sqlssj.checks.accuracy.search import Search
from sqlssj.checks.accuracy.terms import DIFFERENT, NULL, Term
from sqlssj.engine.run import Run

log = logging.getLogger("sqlssj")

MOST_BRANCHES = 64
_SAMPLES = (8, 128)


class Planner:
    """Issues the steps that take rows of `source_values` to those with no match.

    `carried` are the columns that those rows keep. With `explain`, group sizes are measured even
    where no choice depends on them.
    """

    def __init__(self, run: Run, carried: Sequence[str], explain: bool) -> None:
        self._run, self._steps = run, Steps(run)
        self._carried, self._explain = carried, explain and not run.distributed
        self._branches = 1
        self._searches: list[dict[str, str]] = []

    def unmatched(self, rule: Term) -> str:
        table = self._search("source_values", terms.operands("AND", rule))
        for number, facts in enumerate(self._searches, 1):
            branch = f"branch {number} " * (len(self._searches) > 1)
            self._run.stats.plan |= {branch + name: fact for name, fact in facts.items()}
        return table

    def _search(self, table: str, conditions: Sequence[Term]) -> str:
        conditions = list(map(_without_distinct_from, conditions))
        search = Search.of(conditions)
        either = self._splittable(search)
        if either and not search.keys:
            return self._each_branch(table, conditions, either)
        round = Round(
            self._steps,
            self._steps.map("probes", table, search.probes(table, self._carried)),
            self._steps.map("candidates", "target_values", search.candidates("target_values")),
            search.key_columns,
        )
        sizes = None
        if self._explain or (search.residuals and not self._is_nearly_unique(round)):
            sizes = round.sizes()
        if not search.residuals:
            shape = "lookup"
            if self._run.distributed or not search.keys:
                round = round.distinct()
            round = round.unmatched([], "The source rows whose key the target lacks.")
        elif sizes is None or sizes.few:
            shape, round = "pairs", _every_pair(round, search)
        elif either:
            return self._each_branch(table, conditions, either)
        else:
            shape, round = _settled(round, search) or self._narrowed(round, search)
        keys = (" = ".join(map(terms.described, pair)) for pair in search.keys)
        facts = {"group by": ", ".join(keys) or "nothing"}
        self._searches.append(facts | ({"sizes": str(sizes)} if sizes else {}) | {"shape": shape})
        return round.probes

    def _is_nearly_unique(self, round: Round) -> bool:
        return bool(round.keys) and round.largest_group() <= rounds.FEW_COMPARISONS_A_ROW

    def _splittable(self, search: Search) -> Term | None:
        """The OR whose branches add the most keys."""
        room = MOST_BRANCHES - self._branches + 1
        ors = [each for each in search.residuals if each.op == "OR" and len(each.args) <= room]
        return min(ors, key=lambda each: max(map(_cost, each.args)), default=None)

    def _each_branch(self, table: str, conditions: Sequence[Term], either: Term) -> str:
        """A branch searches only for the rows that the cheaper ones left."""
        self._branches += len(either.args) - 1
        others = [each for each in conditions if each != either]
        for branch in sorted(either.args, key=_cost):
            table = self._search(table, [*others, *terms.operands("AND", branch)])
        return table

    def _narrowed(self, round: Round, search: Search) -> tuple[str, Round]:
        """Tests every pair that cannot be ruled out."""
        round = round.distinct()
        sizes = round.sizes()
        if sizes.few:
            return "distinct pairs", _every_pair(round, search)
        axes = grids.axes(round, windows.windows(search))
        if not axes:
            _warn(sizes, search)
            return "all pairs (quadratic)", _every_pair(_without_twins(round, search), search)
        cells = grids.in_cells(round, axes)
        for rows in (*_SAMPLES, None):
            if (sizes := cells.sizes()).few or rows is None:
                break
            round = grids.drop_matched(round, grids.sampled(cells, search, rows), search)
            cells = replace(cells, probes=grids.probes_in_cells(round, axes))
        if not sizes.few:
            _warn(sizes, search)
        return "grid" if sizes.few else "grid (quadratic)", grids.drop_matched(round, cells, search)


def _settled(round: Round, search: Search) -> tuple[str, Round] | None:
    """The shapes whose cost does not depend on the sizes of the groups at all."""
    match search.residuals:
        case [only] if windows.is_settled_by_extremes(only):
            return "extremes", sweeps.extremes(round, search)
        case [only] if (near := windows.nearness(only)) and "target" not in near.sides:
            if banded := sweeps.band_ends(round, search, near):
                return "bands", banded
            return "nearest", sweeps.nearest(round, search, near)
        case [one, other] if (first := windows.order(one)) and (second := windows.order(other)):
            return "staircase", sweeps.staircase(round, search, first, second)
    return None


def _every_pair(round: Round, search: Search) -> Round:
    return round.unmatched(search.test, "The source rows that no row of their group matches.")


def _without_twins(round: Round, search: Search) -> Round:
    """Most rows of a copied table are unchanged, so each first tries its own values."""
    own, other = search.values("source"), search.values("target")
    if [each.type for each in own] != [each.type for each in other] or not all(e.type for e in own):
        return round
    twins = [(search.names[a], search.names[b]) for a, b in zip(own, other, strict=True)]
    about = "The source rows that no row with the same values matches."
    left = replace(round, keys=[*round.keys, *twins]).unmatched(search.test, about)
    return replace(round, probes=left.probes)


def _without_distinct_from(term: Term) -> Term:
    """IS DISTINCT FROM across the sides becomes an OR of conditions that have a shape."""
    if term.op != DIFFERENT or not (pair := terms.across(term)):
        return term
    known = [terms.compare(DIFFERENT, value, NULL) for value in pair]
    one_null = [terms.combine("AND", [a, terms.negate(b)]) for a, b in (known, known[::-1])]
    return terms.combine("OR", [terms.compare("<>", *pair), *one_null])


def _cost(branch: Term) -> tuple[bool, int]:
    search = Search.of(terms.operands("AND", branch))
    return bool(search.residuals) and not search.keys, len(search.residuals)


def _warn(sizes: Sizes, search: Search) -> None:
    log.warning(
        "This rule is quadratic: %.200s takes up to %s comparisons. An equality between source "
        "and target, joined to it by AND, would cut them down.",
        " AND ".join(map(terms.described, search.residuals)),
        f"{sizes.comparisons:,}",
    )
