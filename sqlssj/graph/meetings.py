"""SimRank, as the expected decay^t of two walks against the edges that first meet at step t."""

import math
from dataclasses import replace
from typing import Unpack

import numpy as np

from sqlssj.engine.result import Result
from sqlssj.errors import UsageError
from sqlssj.graph.building import unweighted_graph
from sqlssj.graph.job import GraphOptions, Job
from sqlssj.graph.machine import compiled
from sqlssj.graph.paths import Paths, walk_paths
from sqlssj.graph.settings import MOST_WALKS, Array, WalkSettings, check_count, check_number
from sqlssj.graph.starts import chosen_vertices
from sqlssj.tables.inputs import Source

# Walks end once all later meetings could add only this share of the least standard error.
NEGLIGIBLE = 0.1
_USUAL_WALKS = 10**7


def simrank(
    edges: Source,
    *,
    source: object,
    target: object = None,
    targets: Source | None = None,
    top_k: int | None = None,
    walks: int | None = None,
    decay: float = 0.8,
    seed: int = 0,
    undirected: bool = False,
    **options: Unpack[GraphOptions],
) -> Result:
    """The SimRank of `source` and each target: `source, target, similarity, standard_error`.

    `target` is an id or a list of ids, and `targets` a table of them. With neither, it gives all
    other vertices whose walks met the source's. `walks` is the number from each vertex.
    """
    check_number("--decay", decay, 0.01, 0.99)
    if walks is not None:
        check_count("--walks", walks, 1, MOST_WALKS)
    if top_k is not None:
        check_count("--top-k", top_k, 1, 2**31 - 1)
    settings = WalkSettings(0, seed)
    with Job(**options) as job:
        graph = unweighted_graph(job, edges, "both" if undirected else "in")
        origin = chosen_vertices(job, "source", source, None)
        if origin is None or len(origin) != 1:
            raise UsageError("SimRank takes one --source, and any number of targets.")
        chosen = chosen_vertices(job, "target", target, targets)
        if chosen is None:
            job.resources = job.resources.less(4 * graph.vertices, "The target vertices")
            starts = np.roll(np.arange(graph.vertices, dtype=np.int32), -origin[0])
        else:
            starts = np.append(origin, np.unique(chosen))
        samples = int(walks or min(max(_USUAL_WALKS // len(starts), 100), 100_000))
        check_count("The number of walks", samples * len(starts), 1, MOST_WALKS)
        steps = math.ceil(math.log(NEGLIGIBLE / samples, decay))
        settings, ids = replace(settings, steps=steps, starts=starts), range(samples * len(starts))
        lead = np.empty(settings.mean_visits, np.int32)
        with job.walking("walks"), job.spooling("meetings") as add:
            listed = starts[1 : None if chosen is not None else 1]  # these get a row in any case
            add(_meeting_rows(listed, np.zeros(len(listed)), np.zeros(len(listed))))
            for paths in walk_paths(graph, settings, ids, job.resources, lambda paths: paths):
                add(_meetings(paths, len(starts), lead))
        job.stats.plan["walks"] = len(ids)
        job.set(source=int(origin[0]), samples=samples, decay=float(decay))
        job.set(top_k=top_k and int(top_k))
        last = job.all_but_last("simrank")
        job.flush()
    return Result(job, last)


def _meetings(paths: Paths, period: int, lead: Array) -> dict[str, Array]:
    steps = np.full(len(paths.walks), -1)
    _first_meetings(paths.walks.start, period, paths.offsets, paths.vertices, lead, steps)
    met = np.flatnonzero(steps >= 0)
    vertices = paths.vertices[paths.offsets[met]].astype(np.int64)
    keys, pairs = np.unique(vertices << 32 | steps[met], return_counts=True)
    return _meeting_rows(keys >> 32, keys & 2**32 - 1, pairs)


def _meeting_rows(vertices: Array, steps: Array, pairs: Array) -> dict[str, Array]:
    columns = {"vertex": vertices, "step": steps, "pairs": pairs}
    return {name: values.astype(np.int32) for name, values in columns.items()}


@compiled
def _first_meetings(
    first: int, period: int, offsets: Array, vertices: Array, lead: Array, steps: Array
) -> None:
    """Puts in `steps` the step at which each walk first meets the source's, if it does.

    Every `period` walks, one from the source comes first. `lead` keeps it between batches.
    """
    for walk in range(len(steps)):
        start, length = offsets[walk], offsets[walk + 1] - offsets[walk]
        if (first + walk) % period == 0:
            for step in range(len(lead)):
                lead[step] = vertices[start + step] if step < length else -1
            continue
        for step in range(length):
            if vertices[start + step] == lead[step]:
                steps[walk] = step
                break
