"""Counts visits without keeping paths."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager

import numpy as np

from sqlssj.graph.adjacency import Graph
from sqlssj.graph.blocks import whole_view
from sqlssj.graph.crew import Crew, Worker, rules_for
from sqlssj.graph.kernel import LOW
from sqlssj.graph.machine import compiled, mix, prefetch, zero_words
from sqlssj.graph.pools import Pools
from sqlssj.graph.scheduler import VISIT_POOL_SHARE, fits, walk_in_blocks
from sqlssj.graph.settings import Array, Resources, WalkSettings, pieces

# Takes groups, vertices and visits, from any thread. The counts for one pair add up.
CountSink = Callable[[Array, Array, Array], None]

# Tallies share the budget with a whole graph, but take the place of the blocks.
_TALLY_SHARE, _TALLY_SHARE_AFTER_BLOCKS = 0.28, 0.45
_SINK_BYTES = 48 * 10**6  # what writing one round's counts leaves allocated for the next
_MOST_SLOTS = 2**21
_FLUSH_SLOTS = 2**16
_TASK_VISITS = 2**21
_VERTEX_POOLS = 128
_AHEAD = 24


def count_visits(
    graph: Graph,
    settings: WalkSettings,
    walks: int,
    group_size: int,
    resources: Resources,
    sink: CountSink,
) -> None:
    """Counts the visits of each group of consecutive walks to each vertex."""
    whole = fits(graph, resources)
    if not whole:
        resources = resources.less(min(resources.share(0.3), _SINK_BYTES), "The counts")
    with closing(Crew(resources)) as crew:
        room = resources.share(_TALLY_SHARE if whole else _TALLY_SHARE_AFTER_BLOCKS) // crew.size
        slots = min(room // 16, 2 * walks * settings.mean_visits, 8 * graph.vertices, _MOST_SLOTS)

        @contextmanager
        def counting() -> Iterator[list[_Tally]]:
            tallies = [_Tally(max(slots, 2**12), group_size, sink) for _ in range(crew.size)]
            yield tallies
            while tallies:
                tallies.pop().flush()

        if whole:
            with counting() as tallies:
                _in_memory(graph, settings, walks, resources, crew, tallies)
        else:
            _in_blocks(graph, settings, walks, resources, crew, counting)


class _Tally:
    """A hash table of fixed size, which hands on its counts whenever it fills."""

    def __init__(self, slots: int, group_size: int, sink: CountSink) -> None:
        self._slots = zero_words(slots, 2)  # group and vertex; visits
        self._free = self._capacity = slots * 5 // 8
        self._group_size, self._sink = group_size, sink

    def add(self, first_walk: int, visits: Array) -> None:
        """Uses `visits` up."""
        _to_keys(visits, first_walk, self._group_size)
        while len(visits):
            done, self._free = _insert(visits, self._slots, self._free)
            visits = visits[done:]
            if not self._free:
                self.flush()

    def make_room(self) -> None:
        """Between keys that do not recur, a flush splits no count in two."""
        if self._free < self._capacity // 2:
            self.flush()

    def flush(self) -> None:
        for run in pieces(range(len(self._slots)), min(len(self._slots) // 8, _FLUSH_SLOTS)):
            slots = self._slots[run.start : run.stop]
            keys, visits = slots.compress(slots[:, 1] > 0, axis=0).T
            self._sink(keys >> 32, (keys & LOW).astype(np.int32), visits.copy())
            slots[:] = 0
        self._free = self._capacity


def _in_memory(
    graph: Graph,
    settings: WalkSettings,
    walks: int,
    resources: Resources,
    crew: Crew,
    tallies: list[_Tally],
) -> None:
    view = whole_view(graph, walks * settings.mean_visits, resources.measures)
    workers = [Worker(number, crew.rows, settings, 1) for number in range(crew.size)]

    def take(worker: int, part: range) -> int:
        def count(_: int, visits: Array) -> None:
            tallies[worker].add(part.start, visits)

        rules = rules_for(graph, settings, part.start, 0)
        workers[worker].start(rules, view, range(len(part)), count, None)
        return workers[worker].collect_steps()

    for steps in crew.map(take, pieces(range(walks), _TASK_VISITS // settings.mean_visits)):
        resources.measures.steps += steps


def _in_blocks(
    graph: Graph,
    settings: WalkSettings,
    walks: int,
    resources: Resources,
    crew: Crew,
    counting: Callable[[], AbstractContextManager[list[_Tally]]],
) -> None:
    """Visits wait in pools that each hold a few of the vertices, so that a tally has room."""

    def take_round(part: range, pools: Pools) -> None:
        def keep(worker: int, visits: Array) -> None:
            pools.add(worker, visits.reshape(-1, 1), visits & _VERTEX_POOLS - 1)

        def count(worker: int, pool: int) -> None:
            parts, visits = pools.empty(pool), np.empty((4 * pools.page_rows, 1), np.int64)
            while rows := pools.read(parts, visits):
                tallies[worker].add(part.start, visits[:rows].ravel())
            tallies[worker].make_room()

        rules = rules_for(graph, settings, part.start, 0)
        walk_in_blocks(graph, settings, rules, len(part), resources, crew, keep)
        with counting() as tallies:
            crew.each(count, range(_VERTEX_POOLS))

    # This many walks make a round's loads cheap beside its steps; more would only take disk.
    round_size = min(max(graph.arcs // 2, 2**20), 2**31)
    with Pools(_VERTEX_POOLS, 1, crew.size, resources.share(VISIT_POOL_SHARE)) as pools:
        for part in pieces(range(walks), round_size):
            take_round(part, pools)
        resources.measures.spilled_bytes += pools.spilled_bytes


@compiled
def _to_keys(visits: Array, first_walk: int, group_size: int) -> None:
    group = first = end = 0
    for each in range(len(visits)):
        walk = first_walk + (visits[each] >> 32)
        if not first <= walk < end:
            group = walk // group_size
            first, end = group * group_size, (group + 1) * group_size
        visits[each] = group << 32 | visits[each] & LOW


@compiled
def _home(key: int, slots: int) -> int:
    return int(np.int64(mix(key) >> np.uint64(32)) * slots >> 32)


@compiled
def _insert(keys: Array, slots: Array, free: int) -> tuple[int, int]:
    """Counts keys until no slot is `free`. Gives how many it counted, and the slots left."""
    for each in range(len(keys)):
        prefetch(slots, 2 * _home(keys[min(each + _AHEAD, len(keys) - 1)], len(slots)))
        slot = _home(keys[each], len(slots))
        while slots[slot, 0] != keys[each] and slots[slot, 1]:
            slot = slot + 1 if slot + 1 < len(slots) else 0
        free -= slots[slot, 1] == 0
        slots[slot, 0] = keys[each]
        slots[slot, 1] += 1
        if not free:
            return each + 1, 0
    return len(keys), free
