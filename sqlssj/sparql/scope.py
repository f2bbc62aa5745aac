"""What a pattern is told of its surroundings when it is compiled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from sqlssj.sparql.algebra import Variable, Variables
from sqlssj.sparql.plan import Relation
from sqlssj.sparql.source import DEFAULT_GRAPH


@dataclass(frozen=True)
class ActiveGraph:
    """The merge of some graphs, or with a `variable` each of them in turn."""

    ids: tuple[int, ...] | None = (DEFAULT_GRAPH,)  # None is all: under a variable, all named
    variable: Variable | None = None

    @property
    def merged(self) -> bool:
        return self.variable is None and (self.ids is None or len(self.ids) > 1)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (self.variable,) if self.variable else ()


@dataclass(frozen=True)
class Scope:
    graph: ActiveGraph
    needed: Variables  # no other variable is read afterwards
    counted: bool = True  # duplicates matter
    # A solution is of no use if it gives one of these variables a value that its relation lacks.
    hints: Mapping[Variable, Relation] = field(default_factory=dict)
    # Under EXISTS: the outer solutions, each of which the pattern is matched for.
    seed: Relation | None = None

    def needing(self, variables: Iterable[Variable]) -> "Scope":
        return Scope(self.graph, self.needed.union(variables), self.counted, self.hints, self.seed)

    def hinted_only(self, variables: Variables) -> "Scope":
        return replace(self, hints={v: each for v, each in self.hints.items() if v in variables})

    @property
    def context(self) -> Variables:
        """The variables that every relation carries, to say which graph and seed a row is for."""
        return frozenset([*self.graph.variables, *(self.seed.columns if self.seed else ())])


def hints_from(*relations: Relation) -> dict[Variable, Relation]:
    largest_first = sorted(relations, key=lambda each: -each.rows)
    return {v: each for each in largest_first for v, value in each.columns.items() if value.certain}
