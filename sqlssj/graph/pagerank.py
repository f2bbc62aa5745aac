"""Personalised PageRank: the visit shares of walks that stop at random (Avrachenkov et al. 2007).

PageRank sends a walk at a dead end back to its source. What follows is just another walk from
there, so here it ends instead, and the shares come out the same.
"""

from dataclasses import replace
from typing import Unpack

import numpy as np

from sqlssj.engine.result import Result
from sqlssj.engine.steps import Step
from sqlssj.graph.building import graph_to_walk
from sqlssj.graph.job import GraphOptions, Job
from sqlssj.graph.settings import MOST_WALKS, Array, WalkSettings, check_count, check_number
from sqlssj.graph.starts import chosen_vertices
from sqlssj.tables.inputs import Source

REPLICATES = 32
LEAST_STOP = 0.0001
MOST_SOURCES = 2**31 // REPLICATES


def ppr(
    edges: Source,
    *,
    source: object = None,
    sources: Source | None = None,
    together: bool = False,
    top_k: int | None = None,
    walks: int = 100_000,
    stop: float = 0.15,
    seed: int = 0,
    undirected: bool = False,
    weight: str | None = None,
    **options: Unpack[GraphOptions],
) -> Result:
    """Personalised PageRank from `walks` walks a source: `source, vertex, score, standard_error`.

    `source` is an id or a list of ids, and `sources` a table of them. With `together` they share
    one ranking, and with none at all that ranking is plain PageRank; neither has a `source` column.
    """
    check_count("--walks", walks, 1, MOST_WALKS)
    check_number("--stop", stop, LEAST_STOP, 1)
    if top_k is not None:
        check_count("--top-k", top_k, 1, 2**31 - 1)
    settings = WalkSettings(None, seed, stop=stop)
    with Job(**options) as job:
        graph = graph_to_walk(job, edges, undirected, weight)
        chosen = chosen_vertices(job, "source", source, sources)
        starts = None if chosen is None else np.unique(chosen)
        count = graph.vertices if starts is None else len(starts)
        if together or starts is None:
            # Each group starts equally often at every source.
            owners, group_size = np.array([-1], np.int32), -(-walks // (REPLICATES * count)) * count
            settings = replace(settings, starts=starts)
        else:
            check_count("The number of sources", count, 1, MOST_SOURCES)
            owners, group_size = starts, -(-walks // REPLICATES)
            settings = replace(settings, starts=starts, repeat=group_size * REPLICATES)
        total = int(len(owners) * REPLICATES * group_size)
        check_count("The number of walks", total, 1, MOST_WALKS)

        from sqlssj.graph.tally import count_visits  # it imports Numba

        with job.walking("walks"), job.spooling("tallies") as add:

            def keep(groups: Array, vertices: Array, visits: Array) -> None:
                owner, replicate = np.divmod(groups.astype(np.int32), REPLICATES)
                add({"source": owners[owner], "replicate": replicate, "vertex": vertices,
                     "visits": visits})  # fmt: skip

            count_visits(graph, settings, total, int(group_size), job.resources, keep)
        job.stats.plan["walks"] = total
        job.set(replicates=REPLICATES, top_k=top_k and int(top_k))
        last = job.all_but_last("ppr")
        job.flush()
    if owners[0] < 0:
        last = Step("ranking", f"SELECT * EXCLUDE (source) FROM (\n{last.select}\n)", last.needs)
    return Result(job, last)
