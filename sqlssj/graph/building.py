"""Builds the adjacency of an edge table, to keep or for one job."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack

import numpy as np

from sqlssj.engine.result import Result
from sqlssj.engine.steps import Drop, Step
from sqlssj.errors import UsageError
from sqlssj.graph.adjacency import FORMAT, VERTICES, Graph, open_graph, write_adjacency
from sqlssj.graph.edges import read_edges
from sqlssj.graph.job import GraphOptions, Job
from sqlssj.tables.inputs import Source, as_input
from sqlssj.tables.writing import write_table

Direction = Literal["out", "in", "both"]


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
        job.include("queries/graph/steps/numbered_edges.sql")
        return job.script(_sorting(job, "both" if undirected else "out", weight))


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
    arcs = store_sorted(job, _sorting(job, direction, None), data, graph.vertices)
    return replace(graph, data=data, arcs=arcs, undirected=direction == "both")


def store_sorted(job: Job, step: Step, data: Path, vertices: int) -> int:
    """Streams the sorted arcs of `step` into the folder `data`, and gives their number."""

    def store(select: str) -> int:
        with job.con.sql(select).to_arrow_reader(job.chunk_rows) as batches:
            columns = ([np.from_dlpack(column) for column in batch.columns] for batch in batches)
            return write_adjacency(data, vertices, columns)

    return job.evaluate((step,), store, int)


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
    edges_stored = read_edges(job, edges, *job.end_columns, weight)
    vertices, id_bytes = job.fetch_row(
        "SELECT count(*), greatest(8, 4 + avg(strlen(id::VARCHAR)))::INTEGER FROM vertices"
    )
    write_table(job.database, "FROM vertices ORDER BY vertex", data / VERTICES)
    job.include("queries/graph/steps/numbered_edges.sql")
    arcs = store_sorted(job, _sorting(job, direction, weight), data, vertices)
    job.issue(*[Drop("edge_list")] * edges_stored, *[Drop("heaviest")] * (weight is not None))
    job.flush()
    job.stats.plan.update(vertices=vertices, arcs=arcs)
    return Graph(data, vertices, arcs, direction == "both", weight, id_bytes)


def _sorting(job: Job, direction: Direction, weight: str | None) -> Step:
    job.set(direction=direction)
    job.include("queries/graph/steps/arcs.sql")
    return job.all_but_last("adjacency" if weight is None else "weighted_adjacency")
