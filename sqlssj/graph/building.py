"""Builds the adjacency of an edge table, to keep or for one job."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack

from sqlssj.engine.result import Result
from sqlssj.engine.steps import Step
from sqlssj.errors import UsageError
from sqlssj.graph.adjacency import FORMAT, VERTICES, Graph, open_graph
from sqlssj.graph.edges import read_edges
from sqlssj.graph.job import HASH_SHARE, GraphOptions, Job
from sqlssj.graph.sorting import SORT_BYTES_PER_ROW, store_moves
from sqlssj.tables.inputs import Source, as_input
from sqlssj.tables.writing import write_table

Direction = Literal["out", "in", "both"]

_JOIN_BYTES = 64  # for each row of a hash table, beside its key
_MOST_ARRAY_BITS = 24


def build_graph(
    edges: Source,
    store: str | PathLike[str],
    *,
    undirected: bool = False,
    weight: str | None = None,
    replace: bool = False,
    **options: Unpack[GraphOptions],
) -> Result:
    """Stores the adjacency of `edges` in the folder `store`, which then stands for them.

    Gives one row: `vertices, arcs, bytes`.
    """
    with Job(**options) as job, FORMAT.writing(store, replace) as contents:
        graph = _build(job, edges, contents.data, "both" if undirected else "out", weight)
        contents.facts = graph.facts()
    sizes = f"{graph.vertices} AS vertices, {graph.arcs} AS arcs, {graph.bytes} AS bytes"
    return Result(job, Step("graph", f"SELECT {sizes}"))


def adjacency_script(
    edges: Source,
    *,
    undirected: bool = False,
    weight: str | None = None,
    **options: Unpack[GraphOptions],
) -> str:
    """The SQL that builds the adjacency, for the stock `duckdb` shell."""
    if FORMAT.holds(as_input(edges).source):
        raise UsageError("A stored graph is walked without SQL. Give the edge table instead.")
    with Job(**options) as job:
        read_edges(job, edges, *job.end_columns, weight)
        job.include_steps("numbered_edges")
        _issue_moves(job, "both" if undirected else "out", weight)
        return job.script(job.all_but_last("adjacency"))


def graph_to_walk(job: Job, edges: Source, undirected: bool, weight: str | None) -> Graph:
    """The graph that `edges` is or holds. From here on, steps can read `vertices`."""
    graph = _stored(job, edges)
    if graph is None:
        graph = _build(job, edges, scratch_folder(job), "both" if undirected else "out", weight)
    elif undirected and not graph.undirected:
        raise UsageError(f"{as_input(edges).source} is directed. Build it with --undirected.")
    elif weight is not None and weight.casefold() != (graph.weight or "").casefold():
        raise UsageError(f"{as_input(edges).source} was not built with --weight {weight}.")
    return graph


def unweighted_graph(job: Job, edges: Source, direction: Direction) -> Graph:
    """As `graph_to_walk`, for arcs against the edges or both ways. A stored graph is turned."""
    graph = _stored(job, edges)
    if graph is None:
        return _build(job, edges, scratch_folder(job), direction, None)
    graph = replace(graph, weight=None)
    if graph.undirected or not graph.arcs:
        return graph
    with job.spooling("numbered_edges") as add:
        for sources, targets in graph.arc_chunks(job.chunk_rows):
            add({"source": sources, "target": targets})
    data = scratch_folder(job)
    _issue_moves(job, direction, None)
    arcs = store_moves(job, data, graph.vertices, 2 * graph.arcs)
    return replace(graph, data=data, arcs=arcs, undirected=direction == "both")


def _stored(job: Job, edges: Source) -> Graph | None:
    folder = as_input(edges).source
    if not FORMAT.holds(folder):
        return None
    if any(job.end_columns):
        raise UsageError(f"{folder} is a stored graph: its columns were chosen when it was built.")
    graph = open_graph(folder)
    job.source("vertices", job.read(graph.data / VERTICES, "vertices"))
    job.stats.plan.update(vertices=graph.vertices, arcs=graph.arcs)
    return graph


def scratch_folder(job: Job) -> Path:
    return job.database.scratch_file("graph").parent


def _build(job: Job, edges: Source, data: Path, direction: Direction, weight: str | None) -> Graph:
    room = int(job.sql_memory * HASH_SHARE)
    slots = room // (_JOIN_BYTES * job.sql_threads)
    job.set(array_bits=min(slots.bit_length() - 1, _MOST_ARRAY_BITS))
    read_edges(job, edges, *job.end_columns, weight)
    vertices, id_bytes = job.fetch_row(
        "SELECT count(*), greatest(8, 4 + avg(strlen(id::VARCHAR)))::INTEGER FROM vertices"
    )
    write_table(job.database, "FROM vertices ORDER BY vertex", data / VERTICES)
    [rows] = job.fetch_row("SELECT count(*) FROM edge_list")
    rows *= 1 + (direction == "both")
    # DuckDB can spill one operator in little memory, but not several of one query.
    apart = rows * SORT_BYTES_PER_ROW + 2 * vertices * (id_bytes + _JOIN_BYTES) > room
    job.include_steps("numbered_edges", stored=apart)
    _issue_moves(job, direction, weight, apart)
    arcs = store_moves(job, data, vertices, rows)
    job.free("edge_list", "half_numbered_edges", "numbered_edges", "arcs", "heaviest")
    job.stats.plan.update(vertices=vertices, arcs=arcs)
    return Graph(data, vertices, arcs, direction == "both", weight, id_bytes)


def _issue_moves(job: Job, direction: Direction, weight: str | None, apart: bool = False) -> None:
    job.set(direction=direction)
    job.include_steps("arcs")
    if weight is None:
        job.include_steps("moves")
    else:
        job.include_steps("weighted_moves", stored=apart)
