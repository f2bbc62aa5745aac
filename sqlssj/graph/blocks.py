"""Which part of a graph is in memory. A block is a range of vertices, with their arcs."""

import math
import mmap
import os
from contextlib import ExitStack

import numpy as np

from sqlssj.errors import ResourceError
from sqlssj.graph.adjacency import OFFSETS, TARGETS, TYPES, WEIGHTS, Graph
from sqlssj.graph.kernel import ABSENT, View
from sqlssj.graph.machine import zero_words
from sqlssj.graph.settings import MOST_BLOCKS, Array, Measures

_HINTS = 2**13
_BLOCK_BYTES_FOR_ONE_WALK = 2**16
_LEAST_SLOTS = 4
_SLOT_PADDING = 16  # the offset that ends a block, and alignment
# A page fault costs about as much as reading this many bytes in bulk.
_BYTES_PER_FAULT = 2**12
_LEAST_MAPPED_BYTES = 2**22


def whole_view(graph: Graph, steps: int, measures: Measures) -> View:
    """The whole graph: read, which puts it in huge pages, or for few `steps` just mapped."""
    read = steps * _BYTES_PER_FAULT >= graph.bytes or graph.bytes < _LEAST_MAPPED_BYTES

    def load(file: str, count: int) -> Array:
        if read or not count:
            return graph.read(file, 0, count)
        with (graph.data / file).open("rb") as opened:
            mapped = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_COPY)
        return np.frombuffer(mapped, TYPES[file], count)

    measures.loads += 1
    measures.edges_loaded += graph.arcs
    weighted, zero = graph.weight is not None, np.zeros(1, np.int64)
    offsets, targets = load(OFFSETS, graph.vertices + 1), load(TARGETS, graph.arcs)
    if read:
        graph.check(offsets, targets)
    return View(
        offsets, targets, load(WEIGHTS, graph.arcs * weighted),
        weighted, graph.undirected, zero, zero, -1, zero, zero, zero,
    )  # fmt: skip


def block_bytes(graph: Graph, walks: int, room: int) -> int:
    """GraphWalker's rule: blocks double with each tenfold of walks, which use more of each."""
    wanted = _BLOCK_BYTES_FOR_ONE_WALK * 2 ** math.log10(max(walks, 1))
    slots = max(int(room / wanted), _LEAST_SLOTS)
    return max(room // slots - _SLOT_PADDING, -(-graph.bytes // MOST_BLOCKS))


def cut(graph: Graph, size: int, chunk: int) -> tuple[Array, Array]:
    """The first vertex and first arc of blocks of `size` bytes at most, or of a single vertex."""
    bounds, arcs, begun = [0], [0], 0
    for first, offsets in graph.offset_chunks(chunk):
        before = 8 * np.arange(first, first + len(offsets)) + graph.arc_bytes * offsets
        while True:
            fitting = int(np.searchsorted(before, begun + size, "right")) - 1
            place = max(fitting, bounds[-1] + 1 - first)
            if place >= len(offsets) - 1:
                break
            bounds.append(first + place)
            arcs.append(offsets[place])
            begun = before[place]
    return np.array([*bounds, graph.vertices]), np.array([*arcs, graph.arcs])


class BlockCache(ExitStack):
    """Equal slots in one array, each of which can hold any block."""

    def __init__(self, graph: Graph, size: int, room: int) -> None:
        super().__init__()
        self._graph = graph
        self._bounds, self._arcs = cut(graph, size, min(max(room // 64, 64), 2**18))
        self.blocks = len(self._bounds) - 1
        if (np.diff(self._arcs) < 0).any():
            raise graph.damage(OFFSETS)
        sizes = 8 * np.diff(self._bounds) + graph.arc_bytes * np.diff(self._arcs)
        self._slot_words = (int(sizes.max()) + _SLOT_PADDING) // 8
        self.slots = min(room // (8 * self._slot_words), self.blocks)
        if not self.slots:
            raise ResourceError(
                f"A block takes {sizes.max():,} bytes, since it holds all the arcs of its "
                "vertices. Raise --memory past three times that."
            )
        self._slot_of: dict[int, int] = {}
        self._checked: set[int] = set()
        self._files = {
            name: self.enter_context((graph.data / name).open("rb")).fileno() for name in TYPES
        }
        arena = zero_words(self.slots * self._slot_words)
        hint_bits = (graph.vertices // _HINTS).bit_length()
        hinted = np.arange(0, graph.vertices, 1 << hint_bits)
        self.view = View(
            arena, arena.view(np.int32), arena, graph.weight is not None, graph.undirected,
            self._bounds, np.searchsorted(self._bounds, hinted, "right") - 1, hint_bits,
            *np.full((3, self.blocks), ABSENT),
        )  # fmt: skip

    def holds(self, block: int) -> bool:
        return block in self._slot_of

    def load(self, block: int, waiting: Array, traffic: Array) -> int:
        """Reads a block, and gives its number of arcs.

        If no slot is free it takes that of the block with the fewest waiting walks. Walks that
        update asynchronously never wait for a resident block, so recent traffic breaks the tie.
        """
        view, slot = self.view, len(self._slot_of)
        if slot == self.slots:
            resident = np.fromiter(self._slot_of, np.int64)
            victim = int(resident[np.lexsort((traffic[resident], waiting[resident]))[0]])
            slot = self._slot_of.pop(victim)
            view.offset_base[victim] = ABSENT
        self._slot_of[block] = slot
        (vertex, end), (arc, last) = self._bounds[block : block + 2], self._arcs[block : block + 2]
        offsets = slot * self._slot_words
        weights = offsets + end - vertex + 1
        targets = weights + (last - arc) * view.weighted
        self._read(OFFSETS, vertex, view.offsets[offsets:weights])
        self._read(WEIGHTS, arc, view.weights[weights:targets])
        arcs = view.targets[2 * targets : 2 * targets + last - arc]
        self._read(TARGETS, arc, arcs)
        if block not in self._checked:
            self._graph.check(view.offsets[offsets:weights], arcs, arc)
            self._checked.add(block)
        view.offset_base[block] = offsets - vertex
        view.weight_base[block] = weights - arc
        view.target_base[block] = 2 * targets - arc
        return int(last - arc)

    def _read(self, file: str, first: int, into: Array) -> None:
        while len(into):
            count = (
                os.preadv(self._files[file], [into.data], first * into.itemsize) // into.itemsize
            )
            if not count:
                raise self._graph.damage(file)
            first, into = first + count, into[count:]
