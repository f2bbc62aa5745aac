"""The benchmark's graphs, as edge files with a header."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import harness
import numpy as np
import pyarrow

EDGES_PER_VERTEX = 16
_CHUNK = 2**21
Edges = tuple[np.ndarray, np.ndarray]


def rmat(scale: int) -> Iterator[Edges]:
    """Graph500's R-MAT (Chakrabarti et al. 2004) with shuffled ids: skewed, and with no locality.

    A ring through all vertices leaves no dead end, so every tool takes the same number of steps.
    """
    random = np.random.default_rng(1)
    names = random.permutation(2**scale)
    yield names, np.roll(names, 1)
    for done in range(0, EDGES_PER_VERTEX << scale, _CHUNK):
        size = min(_CHUNK, (EDGES_PER_VERTEX << scale) - done)
        source, target = np.zeros((2, size), np.int32)
        for _ in range(scale):
            draw = random.random(size, np.float32)
            source = 2 * source + (draw >= 0.76)
            target = 2 * target + (((draw >= 0.57) & (draw < 0.76)) | (draw >= 0.95))
        yield names[source], names[target]


def web(scale: int) -> Iterator[Edges]:
    """As a crawl in URL order: nine links in ten stay within 1,000 ids, the rest go anywhere."""
    random = np.random.default_rng(2)
    vertices = 2**scale
    for done in range(0, (EDGES_PER_VERTEX + 1) * vertices, _CHUNK):
        source = np.arange(done, min(done + _CHUNK, (EDGES_PER_VERTEX + 1) * vertices)) % vertices
        near = (source + random.integers(-1000, 1001, len(source))) % vertices
        far = random.integers(0, vertices, len(source))
        yield source, np.where(random.random(len(source)) < 0.9, near, far)


GRAPHS = {"rmat": rmat, "web": web}


def edge_file(name: str, scale: int, extension: str) -> Path:
    """A graph of 2^scale vertices. Repeated edges stay in, as they do in real files."""

    def write(path: Path) -> None:
        schema = pyarrow.schema({"source": pyarrow.int64(), "target": pyarrow.int64()})
        batches = (pyarrow.record_batch(list(each), schema) for each in GRAPHS[name](scale))
        edges = duckdb.from_arrow(pyarrow.RecordBatchReader.from_batches(schema, batches))
        if extension == "parquet":
            edges.to_parquet(str(path))
        else:
            edges.to_csv(str(path), sep="\t", header=True)

    return harness.cached(f"walks/{name}{scale}.{extension}", write)
