"""All that the compiler knows of a store.

Every store has these tables, whatever their files look like:

    terms(id, kind, text, tag)    the dictionary; ids rise in ORDER BY order from 1
    graphs(g)                     the ids of the named graphs

The first is reached through `Source.dictionary`, and the triples through `Source.scans`.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sqlssj.sparql.terms import Kinds, Term

DEFAULT_GRAPH = 0
ABSENT = -1  # the id of a term that the store does not hold


@dataclass(frozen=True)
class Profile:
    """The triples of one predicate, or of all."""

    rows: int
    subjects: int
    objects: int
    subject_kinds: Kinds
    object_kinds: Kinds


class Arm(NamedTuple):
    """The predicate and object of a pattern in a star; None stands for a variable."""

    predicate: int | None
    object: int | None


@dataclass(frozen=True)
class Scan:
    """Rows that match some arms of a star, with the subject in `s`.

    If there are named graphs, the graph is in `g`. A variable predicate is in `p`.
    Objects are not yet compared with the arms' constants.
    """

    table: str | None  # None if nothing can match
    objects: Mapping[int, str]  # an arm's place in the star, and the column of its object
    tests: tuple[tuple[str, str], ...] = ()  # a column and its condition, such as "= 7"


class Source(Protocol):
    @property
    def term_count(self) -> int: ...

    @property
    def graph_count(self) -> int:
        """The number of named graphs."""

    @property
    def predicate_count(self) -> int: ...

    @property
    def ordered_kinds(self) -> Kinds:
        """The kinds within which `<` and `=` on ids are `<` and `=` on values."""

    @property
    def integers_fit(self) -> bool:
        """Whether every integer has at most 64 bits."""

    def ids(self, terms: Collection[Term]) -> Mapping[Term, int]:
        """Each term's id, or ABSENT."""

    def profile(self, predicate: int | None) -> Profile | None:
        """None if the term is no predicate."""

    def matches(self, predicate: int, object: int) -> float:
        """An estimate of the triples that have this predicate and object."""

    def scans(self, subject: int | None, star: Sequence[Arm]) -> list[Scan]:
        """Scans that cover each arm once, so that their join on `g` and `s` is the star."""

    def dictionary(self, kinds: Kinds) -> str:
        """A table with the rows of `terms` that are of these kinds, and perhaps others."""
