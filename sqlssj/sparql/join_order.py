"""Orders the joins of one group, and applies each condition as soon as that pays.

It is greedy operator ordering (Fegaras 1998): join next the two relations with the least result.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

from sqlssj.sparql.algebra import Expression, Variables, variables_of
from sqlssj.sparql.expressions import Expressions
from sqlssj.sparql.joins import FILTER_SHARE, equalities, estimate, join
from sqlssj.sparql.lookups import evaluated
from sqlssj.sparql.plan import Plan, Relation

_WINDOW = 24  # relations weighed against each other at once
_FAR_LARGER = 10


def where(plan: Plan, relation: Relation, conditions: Sequence[Expression]) -> Relation:
    """The rows that pass conditions without EXISTS."""
    if not conditions:
        return relation
    relation, sqls = evaluated(plan, relation, lambda e: [e.condition(c) for c in conditions])
    return relation.restricted(*sqls, share=FILTER_SHARE ** min(len(sqls), 3))


class JoinPlanner:
    """`needed` variables are read after the join. Unless `counted`, duplicates do not matter."""

    def __init__(
        self, plan: Plan, conditions: Iterable[Expression], needed: Variables, counted: bool
    ) -> None:
        self.relations: list[Relation] = []
        self._plan = plan
        self._pending = [(each, variables_of(each)) for each in conditions]
        self._needed = needed
        self._counted = counted
        self._uses: Counter[str] = Counter(v for _, used in self._pending for v in used)

    def expect(self, variables: Iterable[str], times: int = 1) -> None:
        """Keeps the variables for a relation that comes later, or with -1 lets go of them."""
        for each in variables:
            self._uses[each] += times

    def add(self, relations: Sequence[Relation]) -> None:
        """Joins all that share a variable, which leaves in `relations` those that share none."""
        for each in relations:
            self.expect(each.columns)
        for start in range(0, len(relations), _WINDOW):
            self.relations += relations[start : start + _WINDOW]
            self.relations = [self._reduced(each) for each in self.relations]
            self._join_connected()

    def result(self) -> Relation:
        relation, *others = sorted(self.relations, key=lambda each: each.rows) or [Relation({})]
        for other in others:
            relation = self._joined(relation, other)
        return where(self._plan, relation, [each for each, _ in self._pending])

    def _join_connected(self) -> None:
        pool = dict(enumerate(self.relations))
        costs = {
            (a, b): cost for a, b in combinations(pool, 2) if (cost := self._cost(pool[a], pool[b]))
        }
        while costs:
            a, b = min(costs, key=costs.__getitem__)
            joined = self._joined(pool.pop(a), pool.pop(b))
            costs = {pair: cost for pair, cost in costs.items() if a not in pair and b not in pair}
            self.relations = [*pool.values(), joined]
            joined = self._reduced(joined)
            costs |= {
                (a, other): cost for other in pool if (cost := self._cost(joined, pool[other]))
            }
            pool[a] = joined
        self.relations = list(pool.values())

    def _cost(self, left: Relation, right: Relation) -> float | None:
        pairs = equalities(left, right, self._ready(left, right)) if self._pending else []
        if not pairs and left.columns.keys().isdisjoint(right.columns):
            return None
        # The width breaks ties, in favour of a shallow tree.
        width = len(left.columns) + len(right.columns)
        return estimate(left, right, pairs) + min(left.rows, right.rows) + width / 4

    def _ready(self, *relations: Relation) -> list[Expression]:
        return [
            condition
            for condition, used in self._pending
            if all(any(each.binds(variable) for each in relations) for variable in used)
        ]

    def _settle(self, conditions: Sequence[Expression]) -> None:
        for condition, used in self._pending:
            if condition in conditions:
                self.expect(used, -1)
        self._pending = [each for each in self._pending if each[0] not in conditions]

    def _on_ids(self, condition: Expression, *relations: Relation) -> bool:
        columns = {name: value for each in relations for name, value in each.columns.items()}
        (trial := Expressions(self._plan, columns)).condition(condition)
        return not trial.wanted

    def _reduced(self, relation: Relation) -> Relation:
        """Filtered and trimmed. Terms are not looked up while a join may yet drop most rows."""
        if self._pending and (ready := self._ready(relation)):
            if relation.rows > _FAR_LARGER * min(
                each.rows for each in self.relations if each.tables or each is relation
            ):
                ready = [each for each in ready if self._on_ids(each, relation)]
            self._settle(ready)
            relation = where(self._plan, relation, ready)
        return relation.keeping(
            [v for v in relation.columns if v in self._needed or self._uses[v] > 1]
        )

    def _joined(self, left: Relation, right: Relation) -> Relation:
        ready = self._ready(left, right)
        on = [c for c in ready if equalities(left, right, [c]) or self._on_ids(c, left, right)]
        self._settle(on)
        self.expect([each for each in left.columns if each in right.columns], -1)
        if self._counted:
            return join(self._plan, left, right, "inner", on)
        small, large = sorted((left, right), key=lambda each: each.rows)
        if (
            small.tables
            and all(
                large.binds(v)
                if v in large.columns
                else v not in self._needed and self._uses[v] == 1
                for v in small.columns
            )
            and all(map(small.binds, small.columns))
            and (on or small.columns)
        ):
            return join(self._plan, large, small, "semi", on)
        if estimate(left, right, equalities(left, right, on)) > 2 * (left.rows + right.rows):
            left, right = self._plan.distinct(left), self._plan.distinct(right)
        return join(self._plan, left, right, "inner", on)
