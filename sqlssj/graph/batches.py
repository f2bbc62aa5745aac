"""Walks as Arrow batches of the user's ids."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow

from sqlssj.graph.adjacency import VERTICES, Graph
from sqlssj.graph.names import Names
from sqlssj.graph.paths import Paths, walk_paths
from sqlssj.graph.settings import Resources, WalkSettings
from sqlssj.graph.spool import as_arrow

T = TypeVar("T")

_ID_SHARE = 0.25


def walk_batches(
    graph: Graph, settings: WalkSettings, resources: Resources, walks: range
) -> Iterator[pyarrow.RecordBatch]:
    """These walks, in order, as `walk_id, path`.

    Any split of the ids gives the same walks, so tasks can share them out.
    """
    return named_walks(graph, graph.data / VERTICES, settings, walks, resources, lambda rows: rows)


def named_walks(
    graph: Graph,
    ids: Path,
    settings: WalkSettings,
    walks: range,
    resources: Resources,
    finish: Callable[[pyarrow.RecordBatch], T],
) -> Iterator[T]:
    """`finish` of each batch, whose paths hold values of the column `id` in the file `ids`."""
    with Names(ids, graph.vertices, graph.id_bytes, resources.share(_ID_SHARE)) as names:

        def name(paths: Paths) -> T:
            path = pyarrow.ListArray.from_arrays(as_arrow(paths.offsets), names.of(paths.vertices))
            walk_id = as_arrow(np.arange(paths.walks.start, paths.walks.stop))
            return finish(pyarrow.RecordBatch.from_arrays([walk_id, path], ["walk_id", "path"]))

        left = resources.less(min(names.bytes, resources.memory // 2), "The ids")
        yield from walk_paths(graph, settings, walks, left, name, 24 + 3 * graph.id_bytes)
