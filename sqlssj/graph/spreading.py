"""Walks on Spark. Each task reads the same stored graph, and takes a range of the walk ids."""

from collections.abc import Iterator
from functools import partial

import pyarrow
import pyarrow.parquet

from sqlssj.engine.result import Result
from sqlssj.engine.steps import ANYHOW, Step
from sqlssj.errors import UsageError
from sqlssj.graph.adjacency import FORMAT, Graph
from sqlssj.graph.edges import id_type
from sqlssj.graph.job import Job
from sqlssj.graph.settings import WalkSettings, pieces
from sqlssj.tables.inputs import Source, as_input
from sqlssj.tables.writing import write_table

# Each task reads the graph anew, so tasks are as large as a cheap retry allows.
_MOST_TASK_VISITS = 2**27


def gathered(job: Job, source: Source, role: str) -> Source:
    """A Spark DataFrame as a file on the driver, which builds the graph. Other sources stay."""
    if not type(source).__module__.startswith("pyspark."):
        return source
    file, name = job.database.scratch_file(f"{role}.parquet"), f"given_{role}"
    job.source(name, job.read(source, role))
    Result(job, Step("rows", f"FROM {name}", {name: ANYHOW})).write(file)
    return file


def check_reachable(job: Job, edges: Source) -> None:
    if not job.shares_scratch and not FORMAT.holds(as_input(edges).source):
        raise UsageError(
            "A cluster walks a stored graph. Run `sqlssj graph build EDGES --store DIR` with a "
            "folder that every executor sees at the same path, and give that folder."
        )


def spread_walks(job: Job, graph: Graph, settings: WalkSettings, count: int) -> None:
    """Makes the table `walks` on the cluster."""
    from sqlssj.graph.batches import walk_batches  # it imports Numba

    size = min(-(-count // job.workers), max(_MOST_TASK_VISITS // settings.mean_visits, 1))
    tasks = list(pieces(range(count), size))
    job.stats.plan["tasks"] = len(tasks)
    columns = {"walk_id": "BIGINT", "path": f"{id_type(job)}[]"}
    job.produce("walks", columns, partial(walk_batches, graph, settings, job.task_resources), tasks)


def walks_in_order(
    job: Job, settings: WalkSettings, first: range, as_text: bool
) -> Iterator[pyarrow.RecordBatch]:
    """Brings the `first` rows of `walks` to the driver."""
    path = "path::VARCHAR[]" if as_text else "path"
    select = f"SELECT walk_id, {path} AS path FROM walks WHERE walk_id < {first.stop}"
    file = job.database.scratch_file("walks.parquet")

    def write(rows: str) -> int:
        return write_table(job.database, f"FROM ({rows}\n) ORDER BY walk_id", file)

    try:
        job.evaluate((Step("rows", select, {"walks": ANYHOW}),), write, int)
        with pyarrow.parquet.ParquetFile(file) as rows:
            yield from rows.iter_batches(max(job.chunk_rows // settings.mean_visits, 1))
    finally:
        file.unlink(missing_ok=True)
