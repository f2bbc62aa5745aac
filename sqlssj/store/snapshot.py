"""One version of a store, open for queries. It is the compiler's `Source`."""

import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from sqlssj.engine.database import Database
from sqlssj.engine.failures import translated
from sqlssj.engine.options import memory_bytes
from sqlssj.errors import InputError, SqlssjError
from sqlssj.quoting import literal
from sqlssj.sparql.python_functions import register
from sqlssj.sparql.scans import unnested
from sqlssj.sparql.source import ABSENT, Arm, Profile, Scan
from sqlssj.sparql.terms import Kinds, Term
from sqlssj.store.catalog import STORE, Catalog
from sqlssj.store.selections import Selector

if TYPE_CHECKING:
    import polars

# The compiler orders joins from statistics that DuckDB does not have.
KEEP_JOIN_ORDER = "SET disabled_optimizers = 'join_order,build_side_probe_side';"
_CACHE_SHARE = 0.25  # of the memory limit
_BYTES_PER_ID = 4
_BYTES_PER_TERM = 52  # besides its text
_TEXT_PACKING = 8  # text in memory over its bytes in a file, at most
_MOST_LISTED = 50
_MOST_KNOWN_IDS = 10_000


def read_catalog(path: Path) -> tuple[Catalog, Path]:
    """A store's catalog and the folder of its files."""
    contents = STORE.open(path)
    try:
        return Catalog.from_json(contents.facts), contents.data
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged: its catalog cannot be read. Build it again."
        ) from error


class Snapshot:
    """With `cache`, what is read a second time is kept in memory, while the budget lasts."""

    def __init__(self, path: Path, database: Database, cache: bool) -> None:
        self.catalog, self.folder = read_catalog(path)
        self.selector = Selector(self.catalog, self.folder)
        self.database = database
        self.idle_cursors: SimpleQueue[Database] = SimpleQueue()
        self._statistics = statistics = self.catalog.statistics
        self.term_count = statistics.terms
        self.graph_count = statistics.graphs
        self.predicate_count = len(statistics.profiles) - 1
        self.ordered_kinds: Kinds = frozenset(statistics.ordered_kinds)
        self.integers_fit = statistics.integers_fit
        self._caching = cache and not database.temporary
        self._lock = threading.Lock()
        self._uses: Counter[str] = Counter()
        self._resident: set[str] = set()
        self._resident_bytes = 0
        self._known_ids: dict[Term, int] = {}
        self._texts: polars.Series | None = None
        self._functions: set[str] = set()
        if not database.temporary:
            database.con.execute(KEEP_JOIN_ORDER)

    def ids(self, terms: Collection[Term]) -> Mapping[Term, int]:
        known = self._known_ids
        found = {each: id for each in terms if (id := self.catalog_id(each) or known.get(each))}
        if missing := [each for each in terms if each not in found]:
            texts = [each.text for each in missing]
            listed = (
                ", ".join(map(literal, texts))
                if len(texts) < _MOST_LISTED
                else unnested(texts, "VARCHAR")
            )
            with self.reading():
                cursor = self.database.cursor()
                table = self._read(cursor, self.selector.places_of(missing))
                select = f"SELECT id, kind, text, tag FROM {table} WHERE text IN ({listed})"
                rows = cursor.con.execute(select).fetchall()
            found |= (fetched := dict.fromkeys(missing, ABSENT) | {Term(*t): id for id, *t in rows})
            if self._caching and len(missing) < _MOST_LISTED:
                self._known_ids = fetched if len(known) > _MOST_KNOWN_IDS else known | fetched
        return found

    def catalog_id(self, term: Term) -> int | None:
        """The id of a predicate or class, which needs no look at the dictionary."""
        return self._statistics.iris.get(term.text) if term.kind == "iri" else None

    def profile(self, predicate: int | None) -> Profile | None:
        return self._statistics.profiles.get(predicate)

    def matches(self, predicate: int, object: int) -> float:
        frequent = self._frequent.get(predicate, {})
        profile = self._statistics.profiles[predicate]
        others = (profile.rows - sum(frequent.values())) / max(profile.objects - len(frequent), 1)
        return frequent.get(object, others)

    def scans(self, subject: int | None, star: Sequence[Arm]) -> list[Scan]:
        return self.selector.scans(subject, star)

    def dictionary(self, kinds: Kinds) -> str:
        return self.selector.dictionary(kinds)

    def texts(self, columns: Sequence["polars.Series"]) -> list["polars.Series"]:
        """The text of each id. A gather costs a fraction of a join for each column."""
        import polars

        if self._texts is None:
            self._keep_texts()
        if self._texts is not None:
            return [self._texts.gather(ids) for ids in columns]
        cursor = self.database.cursor()
        wanted = polars.concat([ids.unique() for ids in columns]).drop_nulls().unique().sort()
        if wanted.is_empty():
            return [ids.cast(polars.String) for ids in columns]
        cursor.con.register("wanted", wanted.to_frame("id").to_arrow())
        numbers = ((wanted - 1) // self.selector.terms_per_file).unique()
        table = self.selector.read(cursor, self.selector.term_files(numbers))
        select = f"SELECT text FROM ({table.select}) SEMI JOIN wanted USING (id) ORDER BY id"
        texts = cursor.con.sql(select).pl().to_series()
        return [texts.gather(wanted.search_sorted(ids).set(ids.is_null(), None)) for ids in columns]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Within this, a failure to read the files is one of our errors."""
        try:
            with translated():
                yield
        except (SqlssjError, OSError) as error:
            if not self.folder.exists():
                raise InputError("The store changed while it was read. Query it again.") from error
            raise

    def is_resident(self, name: str) -> bool:
        """Notes a use of the selection, and says whether it is now a table in memory."""
        if name in self._resident:
            return True
        with self._lock:
            if name not in self._resident and self._admit(name, self._bytes(name)):
                select = self.selector.table(cursor := self.database.cursor(), name).select
                cursor.con.execute(f"CREATE TABLE {name} AS {select}")
                self._resident.add(name)
        return name in self._resident

    def provide(self, functions: Collection[str]) -> None:
        """Registers Python functions, which all cursors of a database share."""
        with self._lock:
            register(set(functions) - self._functions, self.database.con)
            self._functions.update(functions)

    def close(self) -> None:
        while self._functions:
            self.database.con.remove_function(self._functions.pop())
        self._texts, self.idle_cursors = None, SimpleQueue()
        self.database.close()

    def _keep_texts(self) -> None:
        name = self.selector.terms_between(1, self.term_count)
        with self._lock:
            if self._texts is None and self._admit("texts", self._bytes(name)):
                table = self.selector.table(cursor := self.database.cursor(), name)
                select = f"SELECT '' AS text UNION ALL SELECT text FROM ({table.select})"
                self._texts = cursor.con.sql(select).pl().to_series().rechunk()

    def _read(self, cursor: Database, name: str) -> str:
        return name if self.is_resident(name) else f"({self.selector.table(cursor, name).select})"

    def _admit(self, name: str, size: int) -> bool:
        self._uses[name] += 1
        if not self._caching or self._uses[name] < 2 or self._resident_bytes + size > self._budget:
            return False
        self._resident_bytes += size
        return True

    def _bytes(self, name: str) -> int:
        return sum(
            part.rows * _BYTES_PER_TERM + part.bytes * _TEXT_PACKING
            if table.name == "terms"
            else part.rows * _BYTES_PER_ID * (len(table.columns) + 1)
            for table, parts in self.selector.selections[name].pieces
            for part in parts
        )

    @cached_property
    def _budget(self) -> float:
        [(limit,)] = self.database.con.execute("SELECT current_setting('memory_limit')").fetchall()
        return memory_bytes(limit) * _CACHE_SHARE

    @cached_property
    def _frequent(self) -> dict[int, dict[int, int]]:
        frequent: dict[int, dict[int, int]] = {}
        for predicate, object, triples in self._statistics.frequent_pairs:
            frequent.setdefault(predicate, {})[object] = triples
        return frequent
