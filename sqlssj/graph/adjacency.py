"""A graph's files: the adjacency in compressed sparse rows, and the vertices' ids.

offsets.bin       int64: where each vertex's arcs start, and where the last one's end
targets.bin       int32: each arc's target, ascending within a vertex
weights.bin       int64, if weighted: the running sum of each vertex's weights
vertices.parquet  vertex, id
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np

from sqlssj.errors import InputError
from sqlssj.graph.settings import Array, pieces
from sqlssj.tables.folders import FolderFormat

FORMAT = FolderFormat("graph", 1)
OFFSETS, TARGETS, WEIGHTS, VERTICES = (
    "offsets.bin",
    "targets.bin",
    "weights.bin",
    "vertices.parquet",
)
TYPES: dict[str, np.dtype[Any]] = {
    OFFSETS: np.dtype("<i8"),
    TARGETS: np.dtype("<i4"),
    WEIGHTS: np.dtype("<i8"),
}


@dataclass(frozen=True)
class Graph:
    """Vertices are numbered from 0 in the order of their ids. An undirected edge is two arcs."""

    data: Path
    vertices: int
    arcs: int
    undirected: bool = False
    weight: str | None = None  # the column that the weights came from
    id_bytes: int = 8  # an id's mean size

    @property
    def arc_bytes(self) -> int:
        return 4 if self.weight is None else 12

    @property
    def bytes(self) -> int:
        """The size of the adjacency."""
        return 8 * (self.vertices + 1) + self.arc_bytes * self.arcs

    def facts(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "data"}

    def read(self, file: str, first: int, count: int) -> Array:
        kind = TYPES[file]
        values = np.fromfile(self.data / file, kind, count, offset=first * kind.itemsize)
        if len(values) != count:
            raise self.damage(file)
        return values

    def check(self, offsets: Array, targets: Array, first_arc: int = 0) -> None:
        """Refuses a run of vertices whose numbers would lead the kernel out of its arrays."""
        ends = offsets[0] - first_arc, offsets[-1] - first_arc
        if ends != (0, len(targets)) or (offsets[1:] < offsets[:-1]).any():
            raise self.damage(OFFSETS)
        if targets.view(np.uint32).max(initial=0) >= self.vertices:
            raise self.damage(TARGETS)

    def damage(self, file: str) -> InputError:
        return InputError(f"{self.data.parent} is damaged in {file}. Build it again.")

    def offset_chunks(self, size: int) -> Iterator[tuple[int, Array]]:
        """Runs of vertices: the first of each, and their offsets with the one that follows."""
        for run in pieces(range(self.vertices), size):
            yield run.start, self.read(OFFSETS, run.start, len(run) + 1)

    def arc_chunks(self, size: int) -> Iterator[tuple[Array, Array]]:
        """The sources and targets of all arcs, in order."""
        for first, offsets in self.offset_chunks(size):
            numbers = np.arange(first, first + len(offsets) - 1, dtype=np.int32)
            for run in pieces(range(offsets[0], offsets[-1]), size):
                sources = np.repeat(numbers, np.diff(offsets.clip(run.start, run.stop)))
                yield sources, self.read(TARGETS, run.start, len(run))


def open_graph(folder: str | PathLike[str]) -> Graph:
    contents = FORMAT.open(folder)
    return Graph(contents.data, **contents.facts)


def append_adjacency(
    data: Path, vertices: range, before: int, batches: Iterable[list[Array]]
) -> int:
    """Stores the arcs of these vertices after `before` others, and gives their number.

    A batch is sorted columns of sources, targets and perhaps weights.
    """
    arcs, begun = before, vertices.start  # `begun` counts the vertices whose offset is written
    with (
        (data / OFFSETS).open("ab") as offsets,
        (data / TARGETS).open("ab") as targets,
        (data / WEIGHTS).open("ab") as weights,
    ):
        for source, target, *sums in _merged(batches):
            _write_offsets(offsets, range(begun, source[-1] + 1), source, arcs)
            targets.write(target.astype(TYPES[TARGETS], copy=False).data)
            weights.writelines(each.astype(TYPES[WEIGHTS], copy=False).data for each in sums)
            arcs, begun = arcs + len(source), int(source[-1]) + 1
        _write_offsets(offsets, range(begun, vertices.stop), np.empty(0, np.int32), arcs)
    return arcs - before


def _write_offsets(file: IO[bytes], vertices: range, sources: Array, before: int) -> None:
    for run in pieces(vertices, 2**16):
        places = np.searchsorted(sources, np.arange(run.start, run.stop, dtype=sources.dtype))
        file.write((before + places).astype(TYPES[OFFSETS], copy=False).data)


def _merged(batches: Iterable[list[Array]]) -> Iterator[list[Array]]:
    """The last row of each run of equal arcs, with weights summed along each vertex.

    A batch's last row is held back, since its run and its sum may go on in the next batch.
    """
    held: list[Array] = []
    for columns in batches:
        if held:
            columns = [np.concatenate(pair) for pair in zip(held, columns, strict=True)]
        source, target, *weights = columns
        if not len(source):
            continue
        vertex_ends = source[:-1] != source[1:]
        if weights:
            total = np.cumsum(weights[0])
            before = np.maximum.accumulate(np.append(0, total[:-1] * vertex_ends))
            columns = [source, target, total - before]
        last = vertex_ends | (target[:-1] != target[1:])
        if last.any():
            yield [column[:-1][last] for column in columns]
        held = [column[-1:].copy() for column in columns]
    if held:
        yield held
