"""Walks a graph that does not fit in memory, as GraphWalker does (Wang et al., USENIX ATC 2020).

Walkers wait in one pool for each block. It departs from the paper in three ways: a walker keeps its
id and previous vertex, so that paths and node2vec work; it goes on through every resident block;
and each thread spills all its pools to one file.
"""

import random
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from sqlssj.graph.adjacency import Graph
from sqlssj.graph.blocks import BlockCache, block_bytes
from sqlssj.graph.crew import Crew, VisitSink, Worker, walker_words
from sqlssj.graph.kernel import LOW, NONE, Rules
from sqlssj.graph.machine import compiled
from sqlssj.graph.pools import Part, Pools
from sqlssj.graph.settings import Array, Resources, WalkSettings, pieces

CACHE_SHARE = 0.6
VISIT_POOL_SHARE = 0.14  # for the caller, which gets the visits
_POOL_SHARE = 0.14
# Waking the other threads costs about as much as moving this many walkers.
_WALKERS_WORTH_SHARING = 2000


def fits(graph: Graph, resources: Resources) -> bool:
    """Whether the graph is walked whole, with no blocks or pools."""
    plain = resources.blocks is None and resources.schedule == "asynchronous"
    return plain and graph.bytes <= resources.share(CACHE_SHARE)


def walk_in_blocks(
    graph: Graph,
    settings: WalkSettings,
    rules: Rules,
    walks: int,
    resources: Resources,
    crew: Crew,
    visit: VisitSink,
) -> None:
    """Takes `walks` walks from the rules' first, and gives `visit` their visits in any order."""
    room = resources.share(CACHE_SHARE)
    size = block_bytes(graph, walks, room)
    if resources.blocks is not None:
        size = -(-graph.bytes // resources.blocks)
    with (
        BlockCache(graph, size, room) as cache,
        closing(_Scheduler(cache, settings, rules, resources, crew, visit)) as scheduler,
    ):
        scheduler.run(walks)


class _Scheduler:
    def __init__(
        self,
        cache: BlockCache,
        settings: WalkSettings,
        rules: Rules,
        resources: Resources,
        crew: Crew,
        visit: VisitSink,
    ) -> None:
        self._cache, self._rules, self._crew, self._visit = cache, rules, crew, visit
        self._straggler, self._measures = resources.straggler, resources.measures
        self._measures.blocks, self._measures.resident_blocks = cache.blocks, cache.slots
        # A synchronous sweep fills a second set of pools, for the next sweep.
        self._synchronous = resources.schedule == "synchronous"
        pools = cache.blocks * (1 + self._synchronous)
        room = resources.share(_POOL_SHARE)
        self._pools = Pools(pools, walker_words(settings), crew.size, room)
        rows = max(crew.rows, self._pools.page_rows)
        self._workers = [Worker(n, rows, settings, cache.blocks) for n in range(crew.size)]
        self._fewest_steps = np.full((crew.size, cache.blocks + 16), NONE)
        self._traffic = np.zeros(cache.blocks)

    def close(self) -> None:
        self._measures.spilled_bytes += self._pools.spilled_bytes
        self._pools.close()

    def run(self, walks: int) -> None:
        def start(worker: int, part: range) -> None:
            view = self._cache.view
            self._workers[worker].start(self._rules, view, part, self._visit, self._leave)

        self._crew.each(start, pieces(range(walks), 16 * self._crew.rows))
        for pool, horizon, waiting in self._sweeps() if self._synchronous else self._by_state():
            block = pool % self._cache.blocks
            if not self._cache.holds(block):
                self._measures.loads += 1
                self._measures.edges_loaded += self._cache.load(block, waiting, self._traffic)
            self._drain(pool, horizon, waiting[block] >= _WALKERS_WORTH_SHARING)

    def _by_state(self) -> Iterator[tuple[int, int, Array]]:
        """The block where most walks wait or, now and then, that of the walk furthest behind."""
        chance = random.Random(0)
        while (waiting := self._pools.sizes()).any():
            block = waiting.argmax()
            if chance.random() < self._straggler:
                block = self._fewest_steps.min(axis=0).argmin()
            self._fewest_steps[:, block] = NONE
            yield int(block), NONE, waiting

    def _sweeps(self) -> Iterator[tuple[int, int, Array]]:
        """One step for each walk in a sweep over the blocks, as in DrunkardMob (Kyrola 2013)."""
        blocks, step = self._cache.blocks, 0
        while (sizes := self._pools.sizes().reshape(2, blocks)).any():
            if not sizes[step % 2].any():  # node2vec may need several sweeps for a step
                step += 1
            for block in np.flatnonzero(sizes[step % 2]):
                waiting = self._pools.sizes().reshape(2, blocks).sum(axis=0)
                yield step % 2 * blocks + int(block), step + 1, waiting

    def _drain(self, pool: int, horizon: int, share: bool) -> None:
        parts = self._pools.empty(pool)

        def work(number: int) -> None:
            worker, view = self._workers[number], self._cache.view
            while not self._crew.stopping and (rows := self._fill(worker, parts)):
                worker.move(self._rules, view, rows, horizon, self._visit, self._leave)

        if share:
            self._crew.share_out(work)
        else:
            work(0)
        self._traffic *= 1 - 1 / (self._cache.slots + 1)
        for worker in self._workers:
            self._traffic += worker.out.traffic
            self._measures.steps += worker.collect_steps()
            worker.out.traffic[:] = 0

    def _fill(self, worker: Worker, parts: list[Part]) -> int:
        """Reads parts into the worker's buffer, leaving some for the other workers."""
        share = self._pools.page_rows * max(1, len(parts) // self._crew.size)
        return self._pools.read(parts, worker.walkers[:share])

    def _leave(self, worker: int, walkers: Array, homes: Array) -> None:
        if self._synchronous:
            homes += (walkers[:, 0] & 1) * self._cache.blocks
        else:
            _note_stragglers(walkers, homes, self._fewest_steps[worker])
        self._pools.add(worker, walkers, homes)


@compiled
def _note_stragglers(walkers: Array, homes: Array, fewest_steps: Array) -> None:
    for row in range(len(walkers)):
        if walkers[row, 0] & LOW < fewest_steps[homes[row]]:
            fewest_steps[homes[row]] = walkers[row, 0] & LOW
