"""Writes the tables `terms`, `quads` and `graphs` of a run as the files of one layout."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sqlssj.engine.run import Run
from sqlssj.engine.steps import Step
from sqlssj.sparql.terms import RDF_TYPE
from sqlssj.store.catalog import (
    BOUND_CHARACTERS,
    SHARED,
    Catalog,
    Part,
    Statistics,
    StoredTable,
    word,
)
from sqlssj.store.files import file_name, write_file
from sqlssj.store.layouts import Layout

MOST_PREDICATE_TABLES = 256
_BUCKETS = range(4, 257)
_TRIPLES_PER_BUCKET = 4_000_000
_LEAST_CHUNK_ROWS = 1000
_LEAST_TERMS_PER_FILE = 32768
_MOST_TERM_FILES = 256
_COLUMNS_PER_GROUP = 4
_KEY_NAMES = {"horizontal": "chunk", "subject": "bucket", "predicate": "predicate"}


def write_layout(run: Run, statistics: Statistics, layout: Layout, folder: Path) -> Catalog:
    triples = statistics.profiles[None].rows if statistics.profiles else 0
    buckets = min(max(triples // _TRIPLES_PER_BUCKET, _BUCKETS[0]), _BUCKETS[-1])
    writer = _Writer(run, statistics, layout, folder, buckets)
    run.set(rdf_type=statistics.iris.get(RDF_TYPE.text))
    largest = (
        f"SELECT p FROM quads GROUP BY p ORDER BY count(*) DESC, p LIMIT {MOST_PREDICATE_TABLES}"
    )
    run.issue(Step("main_predicates", largest))
    run.include(f"rdf/schemas/{layout.schema}.sql")
    terms, bounds = writer.dictionary()
    tables = [terms, writer.graphs(), *writer.narrow_tables()]
    if layout.schema == "pt":
        tables += writer.wide_tables()
    return Catalog(layout, statistics, buckets, {table.name: table for table in tables}, bounds)


@dataclass(frozen=True)
class _Writer:
    run: Run
    statistics: Statistics
    layout: Layout
    folder: Path
    buckets: int

    def dictionary(self) -> tuple[StoredTable, list[tuple[str, str]]]:
        count = self.statistics.terms
        size = max(_LEAST_TERMS_PER_FILE, -(-count // _MOST_TERM_FILES))
        bounds = self.run.fetch(
            f"SELECT kind, left(text, {BOUND_CHARACTERS}) FROM terms "
            f"WHERE (id - 1) % {size} = 0 ORDER BY id"
        )
        parts = []
        for first in range(1, count + 1, size):
            last = min(first + size - 1, count)
            select = f"FROM terms WHERE id BETWEEN {first} AND {last} ORDER BY id"
            parts.append(self._part("terms", "from_id", first, last - first + 1, select))
        return StoredTable("terms", ["id", "kind", "text", "tag"], parts), bounds

    def graphs(self) -> StoredTable:
        count, select = self.statistics.graphs, "FROM graphs ORDER BY g"
        parts = [self._part("graphs", "chunk", 0, count, select)] if count else []
        return StoredTable("graphs", ["g"], parts)

    def narrow_tables(self) -> Iterator[StoredTable]:
        by_predicate = f"if(p IN (FROM main_predicates), p, {SHARED})"
        words = self._words()
        for home, sizes in self._stage("FROM narrow_rows", by_predicate, "p, s, o").items():
            if home == SHARED:
                name = "all_triples" if self.layout.schema == "st" else "other_triples"
                table = StoredTable(name, [*self._keys(), "p", "o"], [])
            else:
                table = StoredTable(f"vt_{words[home]}", [*self._keys(), "o"], [], {"o": home})
            yield self._written(table, home, sizes)

    def wide_tables(self) -> Iterator[StoredTable]:
        """Under predicate partitioning, all classes split their columns into the same groups."""
        words = self._words()
        wide = [p for (p,) in self.run.fetch("FROM wide_predicates")]
        size = _COLUMNS_PER_GROUP if self.layout.partition == "predicate" else max(len(wide), 1)
        groups = [wide[start : start + size] for start in range(0, len(wide), size)]
        for kind, present in self.run.fetch(
            "SELECT class, list(DISTINCT p) FROM wide_cells GROUP BY 1 ORDER BY 1"
        ):
            for number, group in enumerate(groups):
                if not (objects := {f"o_{words[p]}": p for p in group if p in present}):
                    continue
                cells = ", ".join(f"min(o) FILTER (p = {p}) AS {c}" for c, p in objects.items())
                select = (
                    f"SELECT 0 AS home, g, s, {cells} FROM wide_cells WHERE class = {kind} "
                    f"AND p IN ({', '.join(map(str, objects.values()))}) GROUP BY g, s"
                )
                name = f"pt_{words.get(kind, f'class_id{kind}') if kind else 'other'}"
                name += f"_group{number}" if len(groups) > 1 else ""
                table = StoredTable(name, [*self._keys(), *objects], [], objects, kind)
                yield self._written(table, 0, self._stage(select, str(group[0]), "s")[0])

    def _keys(self) -> list[str]:
        return ["g", "s"] if self.statistics.graphs else ["s"]

    def _words(self) -> dict[int, str]:
        return {id: word(text, id) for text, id in self.statistics.iris.items()}

    def _stage(
        self, select: str, by_predicate: str, order: str
    ) -> dict[int, list[tuple[int, int]]]:
        """Sorts rows by table and file, and gives the key and rows of each table's files."""
        rows = "count(*) OVER (PARTITION BY home)"
        chunks = f"least({self.buckets}, 1 + {rows} // {_LEAST_CHUNK_ROWS})"
        place = f"row_number() OVER (PARTITION BY home ORDER BY {order}, g) - 1"
        key = {
            "horizontal": f"({place}) * {chunks} // {rows}",
            "subject": f"s % {self.buckets}",
            "predicate": by_predicate,
        }[self.layout.partition]
        staged = f"SELECT *, {key} AS key FROM ({select}) ORDER BY home, key, {order}, g"
        self.run.issue(Step("staged", staged))
        sizes: dict[int, list[tuple[int, int]]] = {}
        for home, *size in self.run.fetch(
            "SELECT home, key, count(*) FROM staged GROUP BY ALL ORDER BY ALL"
        ):
            sizes.setdefault(home, []).append((size[0], size[1]))
        return sizes

    def _written(self, table: StoredTable, home: int, sizes: list[tuple[int, int]]) -> StoredTable:
        select = f"SELECT {', '.join(table.columns)} FROM staged WHERE home = {home} AND key = "
        key_name = _KEY_NAMES[self.layout.partition]
        parts = [
            self._part(table.name, key_name, key, rows, f"{select}{key}") for key, rows in sizes
        ]
        return replace(table, parts=parts)

    def _part(self, table: str, key_name: str, key: int, rows: int, select: str) -> Part:
        file = file_name(self.layout.format, table, key_name, key)
        write_file(self.run.database, self.layout.format, select, self.folder / file)
        return Part(file, key, rows, (self.folder / file).stat().st_size)
