"""Random-walk domination (Li et al. 2014): the few vertices that most short walks hit.

The greedy picks favour the walks that they were picked on, so fresh walks then measure them.
"""

import heapq
import logging
from typing import Unpack

import numpy as np

from sqlssj.engine.result import Result
from sqlssj.engine.steps import ANYHOW, Step
from sqlssj.graph.adjacency import OFFSETS, TARGETS, Graph
from sqlssj.graph.building import graph_to_walk, scratch_folder
from sqlssj.graph.job import GraphOptions, Job
from sqlssj.graph.paths import Paths, walk_paths
from sqlssj.graph.settings import MOST_STEPS, Array, WalkSettings, check_count, pieces
from sqlssj.graph.sorting import store_moves
from sqlssj.tables.inputs import Source

log = logging.getLogger("sqlssj")

MOST_WALKS = 2**31 - 1
MOST_PICKS = 1_000_000
_USUAL_WALKS = 10**6
_CANDIDATES = 2048


def dominate(
    edges: Source,
    *,
    top_k: int = 10,
    steps: int = 6,
    walks_per_vertex: int | None = None,
    seed: int = 0,
    undirected: bool = False,
    weight: str | None = None,
    **options: Unpack[GraphOptions],
) -> Result:
    """Greedy picks of `top_k` vertices: `rank, vertex, gain, dominated, standard_error`.

    `dominated` is the expected number of vertices from which a walk of `steps` steps hits this pick
    or an earlier one; `gain` is this pick's part of it.
    """
    check_count("--top-k", top_k, 1, MOST_PICKS)
    check_count("--steps", steps, 0, MOST_STEPS)
    if walks_per_vertex is not None:
        check_count("--walks-per-vertex", walks_per_vertex, 1, MOST_WALKS)
    settings = WalkSettings(steps, seed)
    with Job(**options) as job:
        graph = graph_to_walk(job, edges, undirected, weight)
        each = int(walks_per_vertex or min(max(_USUAL_WALKS // graph.vertices, 4), 10_000))
        walks = each * graph.vertices
        check_count("The number of walks", walks, 1, MOST_WALKS)
        job.resources.less(walks // 8, "The walks' marks")
        with job.walking("walks"), job.spooling("hits") as add:
            for rows in walk_paths(graph, settings, range(walks), job.resources, _visits):
                add(rows)
        job.issue(Step("moves", "FROM hits", {"hits": ANYHOW}, view=True))
        data = scratch_folder(job)
        hits = store_moves(job, data, graph.vertices, walks * (steps + 1))
        with job.walking("picks"):
            picks = _Cover(Graph(data, graph.vertices, hits), walks, job.chunk_rows).picks(top_k)
        if len(picks) < top_k:
            log.warning("Every walk is hit after pick %s, so there are no more.", len(picks))
        with job.walking("fresh walks"), job.spooling("first_hits") as add:
            fresh = range(walks, 2 * walks)
            counts = walk_paths(graph, settings, fresh, job.resources, _FirstHits(picks))
            add({"rank": np.arange(1, len(picks) + 1), "vertex": picks, "walks": sum(counts)})
        job.stats.plan["walks"] = 2 * walks
        job.set(walks_per_vertex=each, vertex_count=graph.vertices)
        return Result(job, job.all_but_last("dominate"))


def _visits(paths: Paths) -> dict[str, Array]:
    """Arcs from vertices to the walks that hit them."""
    walks = np.arange(paths.walks.start, paths.walks.stop, dtype=np.int32)
    return {"source": paths.vertices, "target": np.repeat(walks, np.diff(paths.offsets))}


class _Cover:
    """Lazy greedy maximum coverage (Minoux 1978), on arcs from vertices to the walks that hit them.

    A gain only falls, so an old one bounds it. One pass finds the best candidates, and is repeated
    only once they have all fallen behind the best of the rest. Candidates are (-gain, vertex).
    """

    def __init__(self, hits: Graph, walks: int, chunk: int) -> None:
        self._hits, self._chunk = hits, chunk
        self._missed = np.full(walks // 8 + 1, 255, np.uint8)  # a bit for each walk

    def picks(self, count: int) -> Array:
        picks: list[int] = []
        while len(picks) < count and (heap := self._candidates()):
            rival = heap.pop() if len(heap) > _CANDIDATES else (0, -1)
            while len(picks) < count and heap and heap[0] < rival:
                bound, vertex = heapq.heappop(heap)
                offsets = self._hits.read(OFFSETS, vertex, 2)
                if (gain := int(self._gains(offsets)[0])) < -bound:
                    heapq.heappush(heap, (-gain, vertex))
                else:
                    picks.append(vertex)
                    self._mark(range(*offsets))
        return np.array(picks, np.int32)

    def _candidates(self) -> list[tuple[int, int]]:
        best = np.empty(0, np.int64)
        for first, offsets in self._hits.offset_chunks(self._chunk):
            gains = self._gains(offsets)
            useful = np.flatnonzero(gains)
            best = np.sort(np.append(best, -gains[useful] << 32 | first + useful))[
                : _CANDIDATES + 1
            ]
        return [divmod(key, 2**32) for key in best.tolist()]

    def _gains(self, offsets: Array) -> Array:
        gains = np.zeros(len(offsets) - 1, np.int64)
        for run in pieces(range(offsets[0], offsets[-1]), self._chunk):
            walks = self._hits.read(TARGETS, run.start, len(run))
            missed = np.append(0, np.cumsum(self._missed.take(walks >> 3) >> (walks & 7) & 1))
            gains += np.diff(missed[offsets.clip(run.start, run.stop) - run.start])
        return gains

    def _mark(self, hits: range) -> None:
        for run in pieces(hits, self._chunk):
            walks = self._hits.read(TARGETS, run.start, len(run))
            np.bitwise_and.at(self._missed, walks >> 3, ~(1 << (walks & 7)).astype(np.uint8))


class _FirstHits:
    """Counts, for each pick, the paths that hit it and no earlier pick."""

    def __init__(self, picks: Array) -> None:
        self._ranks = np.argsort(picks)
        self._picks = picks[self._ranks]

    def __call__(self, paths: Paths) -> Array:
        count = len(self._picks)
        near = np.searchsorted(self._picks, paths.vertices).clip(max=count - 1)
        ranks = np.where(self._picks[near] == paths.vertices, self._ranks[near], count)
        first = np.minimum.reduceat(ranks, paths.offsets[:-1])
        return np.bincount(first, minlength=count + 1)[:count]
