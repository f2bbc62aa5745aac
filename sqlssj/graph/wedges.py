"""Graphlet concentration by wedge sampling (Seshadhri et al. 2013).

Two one-step walks from a vertex, drawn by its squared degree, end at a uniformly random wedge. So
no walk has to mix, and the graph need not be connected.
"""

from dataclasses import replace
from typing import Unpack

import numpy as np

from sqlssj.engine.result import Result
from sqlssj.graph.adjacency import Graph
from sqlssj.graph.building import unweighted_graph
from sqlssj.graph.job import GraphOptions, Job
from sqlssj.graph.paths import Paths, walk_paths
from sqlssj.graph.settings import MOST_WALKS, Array, WalkSettings, check_count, pieces
from sqlssj.tables.inputs import Source

_SAMPLE_SHARE = 0.3
_BYTES_PER_SAMPLE = 40
_MOST_SAMPLES_HELD = 2**24


def graphlets(
    edges: Source, *, samples: int = 1_000_000, seed: int = 0, **options: Unpack[GraphOptions]
) -> Result:
    """One row: `concentration`, which is triangles / (triangles + open wedges), `transitivity`,
    `triangles` and `open_wedges`, each with its standard error. Direction is ignored.
    """
    check_count("--samples", samples, 1, MOST_WALKS // 2)
    settings = WalkSettings(1, seed, repeat=2)
    with Job(**options) as job:
        graph = unweighted_graph(job, edges, "both")
        chunk, room = job.chunk_rows, job.resources.share(_SAMPLE_SHARE)
        resources = job.resources.less(room, "The samples")
        draws = sum(int((np.diff(offsets) ** 2).sum()) for _, offsets in graph.offset_chunks(chunk))
        jitter = np.random.default_rng(int(seed) % 2**64)
        held = min(room // _BYTES_PER_SAMPLE, _MOST_SAMPLES_HELD)
        wedges = closed = 0
        with job.walking("walks"):
            for part in pieces(range(samples if draws else 0), held):
                darts = np.arange(part.start, part.stop) + jitter.random(len(part))
                centres = _centres(graph, np.minimum(darts * (draws / samples), draws - 1), chunk)
                from_centres = replace(settings, starts=np.roll(centres, part.start))
                walks = range(2 * part.start, 2 * part.stop)
                moves = np.concatenate([*walk_paths(graph, from_centres, walks, resources, _ends)])
                one, other = moves[::2], moves[1::2]
                proper = (one != other) & (one != centres) & (other != centres)
                wedges += int(np.count_nonzero(proper))
                closed += _count_arcs(graph, one[proper], other[proper], chunk)
        job.set(samples=int(samples), draws=float(draws), wedges=int(wedges), closed=int(closed))
        return Result(job, job.all_but_last("graphlets"))


def _ends(paths: Paths) -> Array:
    return paths.vertices[1::2].copy()


def _centres(graph: Graph, darts: Array, chunk: int) -> Array:
    """The vertices on which ascending darts fall, if each covers its squared degree."""
    centres = np.full(len(darts), -1, np.int32)
    done = before = 0
    for first, offsets in graph.offset_chunks(chunk):
        ends = before + np.cumsum(np.diff(offsets) ** 2)
        end = int(np.searchsorted(darts, ends[-1]))
        centres[done:end] = first + np.searchsorted(ends, darts[done:end], "right")
        done, before = end, ends[-1]
    centres[done:] = centres[done - 1]  # those that rounding put past the end
    return centres


def _count_arcs(graph: Graph, sources: Array, targets: Array, chunk: int) -> int:
    """How many of these pairs are arcs, by one pass over the graph."""

    def keys(sources: Array, targets: Array) -> Array:
        return np.asarray(sources.astype(np.int64) << 32 | targets)

    wanted, count = keys(sources, targets), 0
    wanted.sort()
    for arcs in (keys(*pair) for pair in graph.arc_chunks(chunk)):
        near = wanted[np.searchsorted(wanted, arcs[0]) : np.searchsorted(wanted, arcs[-1], "right")]
        count += int(np.count_nonzero(arcs[np.searchsorted(arcs, near)] == near))
    return count
