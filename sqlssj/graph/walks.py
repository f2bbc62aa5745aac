"""Random walks as rows, or as text for word2vec."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack

import numpy as np
import pyarrow

from sqlssj.engine.result import Result
from sqlssj.engine.steps import ANYHOW, Step
from sqlssj.errors import UsageError
from sqlssj.graph.adjacency import VERTICES, Graph
from sqlssj.graph.building import adjacency_script, graph_to_walk
from sqlssj.graph.job import GraphOptions, Job
from sqlssj.graph.settings import MOST_STEPS, MOST_WALKS, WalkSettings, check_count
from sqlssj.graph.spool import Spool
from sqlssj.graph.spreading import check_reachable, gathered, spread_walks, walks_in_order
from sqlssj.graph.starts import chosen_vertices
from sqlssj.tables.atomic import check_destination, replacing
from sqlssj.tables.formats import DUCKDB_COMPRESSIONS, compression, extension
from sqlssj.tables.inputs import Source
from sqlssj.tables.writing import output_format, write_table

if TYPE_CHECKING:
    import polars

T = TypeVar("T")

# What Python's `str.split`, and so gensim, takes as the end of a word; or no word at all.
_NOT_A_WORD = r"[\s\pZ\x0b\x1c-\x1f\x85]|^$"


def walk(
    edges: Source,
    *,
    steps: int = 80,
    walks_per_vertex: int = 1,
    start: object = None,
    starts: Source | None = None,
    seed: int = 0,
    p: float = 1.0,
    q: float = 1.0,
    stop: float = 0.0,
    restart: float = 0.0,
    undirected: bool = False,
    weight: str | None = None,
    **options: Unpack[GraphOptions],
) -> "Walks":
    """Random walks on an edge table or a stored graph, as `walk_id, path`.

    They begin at every vertex, at `start` (an id or a list of ids) or at the ids in the table
    `starts`. `p` and `q` are node2vec's. Before each step a walk ends with probability `stop`, and
    otherwise jumps to its start with probability `restart`.
    """
    settings = WalkSettings(steps, seed, p, q, stop, restart)
    check_count("--steps", steps, 0, MOST_STEPS)
    check_count("--walks-per-vertex", walks_per_vertex, 1, MOST_WALKS)
    job = Job(True, **options)
    edges, starts = gathered(job, edges, "edges"), gathered(job, starts, "starts")
    with job:
        check_reachable(job, edges)
        graph = graph_to_walk(job, edges, undirected, weight)
        numbers = chosen_vertices(job, "start", start, starts)
        count = int(walks_per_vertex) * (graph.vertices if numbers is None else len(numbers))
        check_count("The number of walks", count, 1, MOST_WALKS)

    def script() -> str:
        return adjacency_script(edges, undirected=undirected, weight=weight, **options)

    settings = replace(settings, starts=numbers)
    if job.on_spark:
        spread_walks(job, graph, settings, count)
    return Walks(job, graph, settings, count, script)


def walks_format(path: str | PathLike[str]) -> str:
    """As `output_format`, which does not know of text."""
    if extension(Path(path)) == ".txt" and compression(Path(path)) in DUCKDB_COMPRESSIONS:
        check_destination(path)
        return "text"
    try:
        return output_format(path)
    except UsageError as error:
        check_destination(path)
        raise UsageError(f"{error} For one walk a line, end it in .txt or .txt.gz.") from None


class Walks(Result):
    """Walks in the order of their ids. They are taken anew, and alike, each time they are read."""

    def __init__(
        self, job: Job, graph: Graph, settings: WalkSettings, count: int, script: Callable[[], str]
    ) -> None:
        super().__init__(job, Step("rows", "FROM walks", {"walks": ANYHOW}))
        self._job, self._graph, self._settings = job, graph, settings
        self._ids, self._script = range(count), script

    def batches(self) -> Iterator[pyarrow.RecordBatch]:
        """The rows a batch at a time, within the memory budget."""
        return self._take(self._ids, None, lambda rows: rows)

    def arrow(self) -> pyarrow.Table:
        return pyarrow.Table.from_batches(self.batches())

    def pl(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.arrow())

    def write(self, path: str | PathLike[str]) -> int:
        """As for any result. A `.txt` file gets one walk a line, with spaces between the ids."""
        kind = walks_format(path)
        if kind not in ("text", "parquet"):
            return self._spooled(self._ids, lambda rows: rows.write(path))
        with replacing(path) as draft:
            if kind == "text":
                self._write_text(draft)
            else:
                self._write_parquet(self._ids, draft)
        return self.count()

    def count(self) -> int:
        return len(self._ids)

    def head(self, rows: int) -> tuple[list[tuple[str, str]], list[tuple[str | None, ...]]]:
        return self._spooled(self._ids[: max(rows, 1)], lambda first: first.head(rows))

    @property
    def sql(self) -> str:
        """The script that builds the adjacency. The steps themselves are not SQL."""
        return self._script()

    def _take(
        self, walks: range, words: Path | None, finish: Callable[[pyarrow.RecordBatch], T]
    ) -> Iterator[T]:
        """`finish` of each batch of the first walks. Given the file `words`, ids come as text."""
        job = self._job
        if job.on_spark:
            yield from map(finish, walks_in_order(job, self._settings, walks, words is not None))
            return

        from sqlssj.graph.batches import named_walks  # it imports Numba

        ids = words or self._graph.data / VERTICES
        with job.walking("walks"):
            yield from named_walks(self._graph, ids, self._settings, walks, job.resources, finish)

    def _write_parquet(self, walks: range, file: Path) -> None:
        with Spool(file) as spool:
            for rows in self._take(walks, None, lambda rows: rows):
                spool.add(rows)

    def _spooled(self, walks: range, use: Callable[[Result], T]) -> T:
        """Lets SQL at the walks, through a scratch file."""
        file = self._job.database.scratch_file("walks.parquet")
        try:
            self._write_parquet(walks, file)
            with self._job.locally():
                return use(Result(self._job, Step("rows", self._job.read(file, "walks").select)))
        finally:
            file.unlink(missing_ok=True)

    def _write_text(self, file: Path) -> None:
        job = self._job
        words = "SELECT id::VARCHAR AS id FROM vertices ORDER BY vertex"
        with job.locally():
            odd = job.fetch(f"FROM ({words}) WHERE regexp_matches(id, '{_NOT_A_WORD}') LIMIT 1")
        if odd:
            raise UsageError(
                f"The id {odd[0][0]!r} would not read back as one word of a line. "
                "Write .parquet or .jsonl instead."
            )
        ids = job.database.scratch_file("words.parquet")
        write_table(job.database, words, ids)
        with pyarrow.output_stream(file, compression=compression(file)) as text:
            for lines in self._take(self._ids, ids, _lines):
                text.write(lines)


def _lines(rows: pyarrow.RecordBatch) -> pyarrow.Buffer:
    from pyarrow.compute import binary_join, binary_join_element_wise

    lines = binary_join_element_wise(binary_join(rows["path"], " "), "", "\n")
    _, offsets, text = lines.buffers()
    return text[: np.frombuffer(offsets, np.int32)[len(lines)]]
