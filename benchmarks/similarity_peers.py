"""The exact Python routes: `python similarity_peers.py scipy|allpairs FILE THRESHOLD`.

Prints the number of pairs, and the seconds from opening the file to that count.
"""

import sys
import time
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy import sparse
from SetSimilaritySearch import all_pairs

BLOCK = 500


def by_scipy(sets, copies, threshold):
    """Sparse products of blocks of rows, each with the earlier rows that are large enough."""
    p, q = threshold.numerator, threshold.denominator
    sizes = np.array([len(each) for each in sets])
    columns = np.fromiter((token for each in sets for token in each), np.int32)
    rows = sparse.csr_array((np.ones(len(columns), np.int32), columns, np.r_[0, sizes.cumsum()]))
    pairs = 0
    for start in range(0, len(sets), BLOCK):
        first = np.searchsorted(sizes * q, p * sizes[start])
        shared = (rows[first : start + BLOCK] @ rows[start : start + BLOCK].T).tocoo()
        i, j = shared.row + first, shared.col + start
        found = (i < j) & (shared.data * (p + q) >= p * (sizes[i] + sizes[j]))
        pairs += int(copies[i[found]] @ copies[j[found]])
    return pairs


def by_all_pairs(sets, copies, threshold):
    found = all_pairs([list(each) for each in sets], "jaccard", float(threshold))
    weights = copies.tolist()
    return sum(weights[i] * weights[j] for i, j, _ in found)


if __name__ == "__main__":
    route, file, threshold = sys.argv[1:]
    started = time.perf_counter()
    lines = Path(file).read_text().splitlines()
    counts = Counter(frozenset(map(int, line.split())) for line in lines if line)
    distinct = sorted(counts, key=len)
    repeats = np.array([counts[each] for each in distinct])
    count = {"scipy": by_scipy, "allpairs": by_all_pairs}[route]
    pairs = count(distinct, repeats, Fraction(threshold)) + int(
        (repeats * (repeats - 1) // 2).sum()
    )
    print(pairs, time.perf_counter() - started)
