"""Walks as paths of vertex numbers, in the order of their ids."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple, TypeVar

import numpy as np

from sqlssj.graph.adjacency import Graph
from sqlssj.graph.blocks import whole_view
from sqlssj.graph.crew import Crew, Worker, rules_for
from sqlssj.graph.kernel import LOW
from sqlssj.graph.machine import compiled
from sqlssj.graph.pools import Pools
from sqlssj.graph.scheduler import VISIT_POOL_SHARE, fits, walk_in_blocks
from sqlssj.graph.settings import Array, Resources, WalkSettings, pieces

T = TypeVar("T")

_MOST_BATCH_VISITS = 2**19
# Batches share the budget with a whole graph, but take the place of the blocks.
_BATCH_SHARE, _BATCH_SHARE_AFTER_BLOCKS = 0.3, 0.6
_LEAST_PAGE_BYTES = 2**13


class Paths(NamedTuple):
    """Walk `walks[i]` is `vertices[offsets[i] : offsets[i + 1]]`."""

    walks: range
    offsets: Array
    vertices: Array


def walk_paths(
    graph: Graph,
    settings: WalkSettings,
    walks: range,
    resources: Resources,
    finish: Callable[[Paths], T],
    visit_bytes: int = 48,
) -> Iterator[T]:
    """`finish` of each batch of paths. It runs in the threads, on `visit_bytes` for each visit."""
    assert settings.steps is not None
    step_bits, whole = int(settings.steps).bit_length(), fits(graph, resources)
    with closing(Crew(resources)) as crew:
        room = resources.share(_BATCH_SHARE if whole else _BATCH_SHARE_AFTER_BLOCKS)
        visits = min(room // ((crew.size + 1) * visit_bytes), _MOST_BATCH_VISITS)
        batch = min(max(visits // settings.mean_visits, 1), 2**31 >> step_bits)
        take = _in_memory if whole else _in_blocks
        yield from take(graph, settings, walks, resources, crew, batch, step_bits, finish)


def _in_memory(
    graph: Graph,
    settings: WalkSettings,
    walks: range,
    resources: Resources,
    crew: Crew,
    batch: int,
    step_bits: int,
    finish: Callable[[Paths], T],
) -> Iterator[T]:
    view = whole_view(graph, len(walks) * settings.mean_visits, resources.measures)
    workers = [Worker(number, crew.rows, settings, 1) for number in range(crew.size)]
    rules = rules_for(graph, settings, 0, step_bits)

    def take(worker: int, part: range) -> tuple[int, T]:
        visits: list[Array] = []
        workers[worker].start(
            rules._replace(first_walk=part.start),
            view,
            range(len(part)),
            lambda _, some: visits.append(some.copy()),
            None,
        )
        return workers[worker].collect_steps(), finish(_assembled(part, 0, visits, step_bits))

    for steps, value in crew.map(take, pieces(walks, batch)):
        resources.measures.steps += steps
        yield value


def _in_blocks(
    graph: Graph,
    settings: WalkSettings,
    walks: range,
    resources: Resources,
    crew: Crew,
    batch: int,
    step_bits: int,
    finish: Callable[[Paths], T],
) -> Iterator[T]:
    """Visits wait in one pool for each batch, so a round takes as many walks as has room for."""
    batch_bits, room = batch.bit_length() - 1, resources.share(VISIT_POOL_SHARE)
    batches = max(room // (crew.size * _LEAST_PAGE_BYTES), 16)

    def take_round(part: range) -> Iterator[T]:
        parts = list(pieces(part, 1 << batch_bits))
        with Pools(len(parts), 1, crew.size, room) as pools:

            def keep(worker: int, visits: Array) -> None:
                pools.add(worker, visits.reshape(-1, 1), visits >> 32 + step_bits + batch_bits)

            def gather(_: int, pool: int) -> T:
                visits = np.empty((sizes[pool], 1), np.int64)
                pools.read(pools.empty(pool), visits)
                return finish(
                    _assembled(parts[pool], pool << batch_bits, [visits.ravel()], step_bits)
                )

            rules = rules_for(graph, settings, part.start, step_bits)
            walk_in_blocks(graph, settings, rules, len(part), resources, crew, keep)
            resources.measures.spilled_bytes += pools.spilled_bytes
            sizes = pools.sizes()
            yield from crew.map(gather, range(len(parts)))

    for part in pieces(walks, min(batches << batch_bits, 2**31 >> step_bits)):
        yield from take_round(part)


def _assembled(walks: range, first: int, visits: list[Array], step_bits: int) -> Paths:
    """The paths that these visits make up, and uses them up. They number the walks from `first`."""
    offsets = np.zeros(len(walks) + 1, np.int32)
    for some in visits:
        _count(some, first, step_bits, offsets[1:])
    np.cumsum(offsets, out=offsets)
    vertices = np.empty(offsets[-1], np.int32)
    while visits:
        _place(visits.pop(), first, step_bits, offsets, vertices)
    return Paths(walks, offsets, vertices)


@compiled
def _count(visits: Array, first: int, step_bits: int, lengths: Array) -> None:
    for visit in visits:
        lengths[(visit >> 32 + step_bits) - first] += 1


@compiled
def _place(visits: Array, first: int, step_bits: int, offsets: Array, vertices: Array) -> None:
    for visit in visits:
        step = visit >> 32 & (1 << step_bits) - 1
        vertices[offsets[(visit >> 32 + step_bits) - first] + step] = visit & LOW
