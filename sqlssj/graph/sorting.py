"""Sorts the table `moves` into an adjacency, in as many passes as the memory demands."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from sqlssj.errors import ResourceError
from sqlssj.graph.adjacency import append_adjacency
from sqlssj.graph.job import HASH_SHARE, Job
from sqlssj.graph.settings import Array

SORT_BYTES_PER_ROW = 48
# DuckDB merges all the sorted runs at once, with this much of each in memory for each thread.
_BYTES_PER_RUN = 2**21
_BUCKET_BITS = 12


def store_moves(job: Job, data: Path, vertices: int, most_rows: int) -> int:
    """Streams `moves` into the folder `data` and frees it. Gives the number of arcs."""
    step, arcs = job.all_but_last("adjacency"), 0

    def store(sources: range, select: str) -> int:
        return append_adjacency(data, sources, arcs, _batches(job, select))

    bounds = _passes(job, vertices, most_rows)
    job.flush()
    job.limit_operators(1)
    for first, end in pairwise(bounds):
        job.set(first_source=first, end_source=end)
        arcs += job.evaluate((step,), partial(store, range(first, end)), int)
    job.limit_operators(HASH_SHARE)
    job.free("moves")
    return arcs


def _batches(job: Job, select: str) -> Iterator[list[Array]]:
    try:
        with job.con.sql(select).to_arrow_reader(job.chunk_rows) as reader:
            for batch in reader:
                yield [np.from_dlpack(column) for column in batch.columns]
    except OSError as error:  # how Arrow passes on a failure of DuckDB's
        raise ResourceError(
            f"Cannot sort the arcs: {str(error).splitlines()[0]}. "
            "Raise --memory, or free some disk."
        ) from error


def _passes(job: Job, vertices: int, most_rows: int) -> list[int]:
    """Bounds between ranges of sources, each with no more rows than one sort can take."""
    room = job.sql_memory // job.sql_threads
    capacity = (room // SORT_BYTES_PER_ROW) * max(room // _BYTES_PER_RUN, 1)
    bounds, held = [0], 0
    if most_rows > capacity:
        shift = max(vertices.bit_length() - _BUCKET_BITS, 0)
        sizes = f"SELECT source >> {shift}, count(*) FROM moves GROUP BY ALL ORDER BY ALL"
        for bucket, rows in job.fetch(sizes):
            if held and held + rows > capacity:
                bounds.append(bucket << shift)
                held = 0
            held += rows
        job.stats.plan["sorting passes"] = len(bounds)
    return [*bounds, vertices + 1]  # the last offset ends the last vertex
