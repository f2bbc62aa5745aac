"""The peers' side of benchmarks/walks.py. Each runs in its own environment, and prints JSON."""

import json
import sys
import time

import numpy as np


def pecanpy(csr: str, steps: int, walks: int, p: float, q: float) -> dict[str, float]:
    """Its compiled kernel alone, on `walks` random starts: no loading, compiling or naming."""
    from numba_progress import ProgressBar
    from pecanpy.pecanpy import FirstOrderUnweighted, SparseOTF

    graph = FirstOrderUnweighted() if p == q == 1 else SparseOTF(p=p, q=q)
    graph.read_npz(csr, weighted=False, implicit_ids=True)
    starts = np.random.default_rng(0).permutation(graph.num_nodes)[:walks].astype(np.uint32)
    moves = graph.get_has_nbrs(), graph.get_move_forward()
    timings = []
    with ProgressBar(total=walks, disable=True) as progress:
        for some in (starts[:2], starts, starts):
            begun = time.perf_counter()
            paths = graph._random_walks(len(some), steps, 0, some, *moves, progress)
            timings.append(time.perf_counter() - begun)
    return {"seconds": min(timings[1:]), "steps": int((paths[:, -1] - 1).sum())}


def ensmallen(edges: str, steps: int) -> dict[str, float]:
    """From the edge file to a matrix of walks in memory, with the faster numeric ids."""
    from ensmallen import Graph

    begun = time.perf_counter()
    graph = Graph.from_csv(
        edge_path=edges,
        edge_list_separator="\t",
        edge_list_header=True,
        sources_column_number=0,
        destinations_column_number=1,
        edge_list_numeric_node_ids=True,
        directed=True,
        verbose=False,
    )
    loaded = time.perf_counter()
    paths = graph.complete_walks(walk_length=steps + 1, iterations=1)
    return {
        "loading": loaded - begun,
        "seconds": time.perf_counter() - loaded,
        "steps": paths.size - len(paths),
        "arcs": graph.get_number_of_directed_edges(),
    }


if __name__ == "__main__":
    peer = {"pecanpy": pecanpy, "ensmallen": ensmallen}[sys.argv[1]]
    print(json.dumps(peer(*json.loads(sys.argv[2]))))
