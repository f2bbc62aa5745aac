"""Chooses the tables and files that hold the matches of a star, and skips all others."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlssj.sparql.source import Arm, Scan
from sqlssj.sparql.terms import RDF_TYPE, VALUED, Term
from sqlssj.store.catalog import (
    BOUND_CHARACTERS,
    SHARED,
    Catalog,
    Part,
    Partition,
    StoredTable,
    word,
)
from sqlssj.store.files import scan_files
from sqlssj.tables.table import Table, Workspace

_TEXT_RANKS = {"blank": 1, "iri": 2, "string": 4, "lang": 4, "other": 4}
_VALUE_RANK = 3


@dataclass(frozen=True)
class Selection:
    """Some files of some tables, which a query reads as one table."""

    name: str
    pieces: tuple[tuple[StoredTable, tuple[Part, ...]], ...]
    as_triples: bool = False  # with a column p, whatever the tables have

    @property
    def partitions(self) -> list[Partition]:
        return [part.of(table.name) for table, parts in self.pieces for part in parts]

    def only(self, key: int) -> "Selection":
        """The files of one bucket or predicate. A wide table without any still brings columns."""
        pieces = [(t, tuple(part for part in parts if part.key == key)) for t, parts in self.pieces]
        kept = [each for each in pieces if each[1] or not self.as_triples] or pieces[:1]
        return Selection(self.name, tuple(kept), self.as_triples)


class Selector:
    def __init__(self, catalog: Catalog, folder: Path) -> None:
        self.catalog = catalog
        self.selections: dict[str, Selection] = {}
        self._folder = folder
        self._unions: dict[tuple[str, ...], int] = {}
        self._naming = threading.Lock()
        tables = [each for each in catalog.tables.values() if "s" in each.columns]
        keys = ["g", "s"] if catalog.statistics.graphs else ["s"]
        self._triples = tables or [StoredTable("all_triples", [*keys, "p", "o"], [])]
        self._shared = next((each for each in tables if not each.objects), None)
        by_predicate = catalog.layout.partition == "predicate"
        self._own_files = (
            {part.key for part in self._shared.parts} if self._shared and by_predicate else set()
        )
        self._homes: dict[int | None, list[tuple[StoredTable, str]]] = {}
        for table in tables:
            for column, predicate in table.objects.items():
                self._homes.setdefault(predicate, []).append((table, column))
        self._iris = {id: text for text, id in catalog.statistics.iris.items()}
        self._type = catalog.statistics.iris.get(RDF_TYPE.text)
        self._bounds = [(_TEXT_RANKS.get(k, _VALUE_RANK), text) for k, text in catalog.term_bounds]
        self._term_parts = catalog.tables["terms"].parts
        self._first_ids = [part.key for part in self._term_parts]
        self._select("graphs", [catalog.tables["graphs"]])

    def table(self, workspace: Workspace, name: str) -> Table:
        return self.read(workspace, self.selections[name])

    def read(self, workspace: Workspace, selection: Selection) -> Table:
        """The query that reads a selection's files."""
        selects, portable = [], True
        for table, parts in selection.pieces:
            paths = [self._folder / part.file for part in parts]
            scan = scan_files(workspace, self.catalog.layout.format, paths, table.columns)
            selects.append(_as_triples(table, scan.select) if selection.as_triples else scan.select)
            portable &= scan.portable
        label = f"the store's table {selection.name}"
        return Table(label, "\nUNION ALL BY NAME\n".join(selects), {}, portable)

    def all_triples(self, subject: int | None = None) -> str:
        return self._select("triples", self._triples, subject, as_triples=True)

    def scans(self, subject: int | None, star: Sequence[Arm]) -> list[Scan]:
        scans, wide = [], {}
        for place, (predicate, _) in enumerate(star):
            if predicate is None:
                scans.append(Scan(self.all_triples(subject), {place: "o"}))
            elif predicate not in self._homes:
                assert self._shared
                table = self._select(self._shared.name, [self._shared], subject, predicate)
                tests = () if predicate in self._own_files else (("p", f"= {predicate}"),)
                scans.append(Scan(table, {place: "o"}, tests))
            elif (home := self._homes[predicate][0][0]).subject_class is None:
                scans.append(Scan(self._select(home.name, [home], subject), {place: "o"}))
            else:
                wide[place] = predicate
        return scans + self._wide_scans(subject, star, wide) if wide else scans

    def dictionary(self, kinds: Iterable[str]) -> str:
        """The files of the dictionary that hold terms of these kinds."""
        ranges = self.catalog.statistics.kind_ranges
        ends = [end for kind in kinds for end in ranges.get(kind, ())] or [1]
        return self.terms_between(min(ends), max(ends))

    def terms_between(self, first: int, last: int) -> str:
        start, stop = (bisect_right(self._first_ids, each) for each in (first, last))
        return self._term_files(max(start - 1, 0), stop)

    @property
    def terms_per_file(self) -> int:
        return self._term_parts[0].rows if self._term_parts else 1

    def term_files(self, numbers: Iterable[int]) -> Selection:
        """Some files of the dictionary. An id is in number `(id - 1) // terms_per_file`."""
        parts = tuple(self._term_parts[number] for number in sorted(numbers))
        return Selection("terms", ((self.catalog.tables["terms"], parts),))

    def places_of(self, terms: Iterable[Term]) -> str:
        """The files of the dictionary in which these terms would be."""
        ids: list[int] = []
        for term in terms:
            if term.kind in VALUED:
                ids += self.catalog.statistics.kind_ranges.get(term.kind, ())
            elif self._bounds:
                key = _TEXT_RANKS[term.kind], term.text[:BOUND_CHARACTERS]
                places = bisect_left(self._bounds, key), bisect_right(self._bounds, key)
                ids += (self._first_ids[max(place - 1, 0)] for place in places)
        return self.terms_between(min(ids, default=1), max(ids, default=1))

    def _term_files(self, start: int, stop: int) -> str:
        name = "terms" if stop - start == len(self._term_parts) else f"terms_{start}to{stop - 1}"
        if name not in self.selections:
            self.selections[name] = replace(self.term_files(range(start, stop)), name=name)
        return name

    def _wide_scans(
        self, subject: int | None, star: Sequence[Arm], wide: dict[int, int]
    ) -> list[Scan]:
        """One scan for each group of columns, over the classes that have all the columns."""
        classes = set.intersection(
            *({table.subject_class for table, _ in self._homes[p]} for p in wide.values())
        )
        for place, predicate in wide.items():
            # A wide rdf:type has one value a subject, so it decides the subject's table.
            if predicate == self._type and (kind := star[place].object) is not None:
                large = any(table.subject_class == kind for table, _ in self._homes[predicate])
                classes &= {kind if large else SHARED}
        groups: dict[tuple[str, ...], dict[int, str]] = {}
        for place, predicate in wide.items():
            homes = self._homes[predicate]
            names = tuple(table.name for table, _ in homes if table.subject_class in classes)
            groups.setdefault(names, {})[place] = homes[0][1]
        scans = []
        for names, objects in groups.items():
            tables = [self.catalog.tables[name] for name in names]
            table = self._select(self._union_name(tables), tables, subject) if tables else None
            present = dict.fromkeys(c for place, c in objects.items() if star[place].object is None)
            scans.append(Scan(table, objects, tuple((each, "IS NOT NULL") for each in present)))
        return scans

    def _union_name(self, tables: Sequence[StoredTable]) -> str:
        first, *others = (each.name for each in tables)
        with self._naming:
            number = self._unions.setdefault((first, *others), len(self._unions))
        return f"{first}_and_{len(others)}_more_v{number}" if others else first

    def _select(
        self,
        name: str,
        tables: Sequence[StoredTable],
        subject: int | None = None,
        predicate: int | None = None,
        as_triples: bool = False,
    ) -> str:
        partition, key = self.catalog.layout.partition, None
        if partition == "subject" and subject is not None:
            key = subject % self.catalog.buckets
            name += f"_bucket{key}"
        elif partition == "predicate" and predicate is not None:
            key = predicate if predicate in self._own_files else SHARED
            name += f"_{word(self._iris[key], key)}" if key else "_rare"
        if name not in self.selections:
            whole = Selection(name, tuple((each, tuple(each.parts)) for each in tables), as_triples)
            self.selections[name] = whole if key is None else whole.only(key)
        return name


def _as_triples(table: StoredTable, source: str) -> str:
    keys = "g, s" if "g" in table.columns else "s"
    if not table.objects:
        return source
    if table.subject_class is None:
        return f"SELECT {keys}, {table.objects['o']} AS p, o {source}"
    predicates, columns = list(table.objects.values()), ", ".join(table.objects)
    cells = f"SELECT {keys}, unnest({predicates}) AS p, unnest([{columns}]) AS o {source}"
    return f"FROM ({cells}) WHERE o IS NOT NULL"
