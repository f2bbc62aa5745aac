"""What a store's manifest says of its data and of the files that hold it."""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from sqlssj.sparql.source import Profile
from sqlssj.sparql.terms import local_name
from sqlssj.store.layouts import Layout
from sqlssj.tables.folders import FolderFormat

STORE = FolderFormat("RDF store", 1)
SHARED = 0  # in place of a predicate or class: those that have no table or file of their own
BOUND_CHARACTERS = 200
_PLAIN = re.compile(r"\w+(/[\w=-]+)*(\.\w+)?")


class Partition(NamedTuple):
    table: str
    file: str
    rows: int
    bytes: int


@dataclass(frozen=True)
class Part:
    """One file. `key` is its chunk, its subjects' bucket, its predicate or its first term's id."""

    file: str
    key: int
    rows: int
    bytes: int

    def of(self, table: str) -> Partition:
        return Partition(table, self.file, self.rows, self.bytes)


@dataclass(frozen=True)
class StoredTable:
    """A table of triples has a column `p`, or else `objects` says whose objects a column holds."""

    name: str
    columns: list[str]
    parts: list[Part]
    objects: dict[str, int] = field(default_factory=dict)
    subject_class: int | None = None  # of a wide table


@dataclass(frozen=True)
class Statistics:
    """The same in every layout."""

    documents: int  # loaded so far; each has its own blank nodes
    terms: int
    graphs: int
    default_triples: int
    profiles: dict[int | None, Profile]  # None is all predicates
    frequent_pairs: list[tuple[int, int, int]]  # predicate, object, triples
    iris: dict[str, int]  # of predicates and frequent objects
    kind_ranges: dict[str, tuple[int, int]]
    ordered_kinds: list[str]
    integers_fit: bool


@dataclass(frozen=True)
class Catalog:
    layout: Layout
    statistics: Statistics
    buckets: int
    tables: dict[str, StoredTable]
    term_bounds: list[tuple[str, str]]  # the kind and start of each dictionary file's first term

    def to_json(self) -> dict[str, Any]:
        facts = asdict(self)
        facts["tables"] = list(facts["tables"].values())
        profiles = facts["statistics"]["profiles"]
        facts["statistics"]["profiles"] = [{"predicate": p, **each} for p, each in profiles.items()]
        return dict(json.loads(json.dumps(facts, default=sorted)))

    @classmethod
    def from_json(cls, facts: dict[str, Any]) -> Self:
        """Raises KeyError, TypeError or ValueError unless the facts are a catalog's."""
        _check_plain(
            {
                **facts,
                "term_bounds": [],
                "statistics": {
                    **facts["statistics"],
                    "iris": [*facts["statistics"]["iris"].values()],
                },
            }
        )
        profiles = {
            each["predicate"]: Profile(
                each["rows"],
                each["subjects"],
                each["objects"],
                frozenset(each["subject_kinds"]),
                frozenset(each["object_kinds"]),
            )
            for each in facts["statistics"]["profiles"]
        }
        tables = {
            each["name"]: StoredTable(**{**each, "parts": [Part(**part) for part in each["parts"]]})
            for each in facts["tables"]
        }
        statistics = Statistics(**{**facts["statistics"], "profiles": profiles})
        layout = Layout(**facts["layout"])
        return cls(layout, statistics, facts["buckets"], tables, facts["term_bounds"])


def word(iri: str, id: int) -> str:
    """A predicate or class, as part of a table's or column's name."""
    return f"{local_name(iri)}_id{id}"


def _check_plain(fact: object) -> None:
    """Names and numbers go into SQL and paths as they are, and a store may be a stranger's."""
    if isinstance(fact, dict | list):
        for each in [*fact, *fact.values()] if isinstance(fact, dict) else fact:
            _check_plain(each)
    elif isinstance(fact, str) and not _PLAIN.fullmatch(fact):
        raise ValueError(fact)
