"""Chooses, from measured sizes, how the keyed inputs of a step come to meet."""

import math
from collections.abc import Collection, Mapping

from sqlssj.engine.cluster.stages import Held, Shuffle

PARTITION_BYTES = 128 * 10**6
BROADCAST_BYTES = 32 * 10**6  # the most that passes through the driver at a time
SPREAD_BYTES = 4 * 10**6  # less is done sooner than it is dealt out
BUCKETS_A_PARTITION = 16
MOST_BUCKETS = 2**15
LEAST_HEAVY_ROWS = 100


def partition_count(size: int, workers: int) -> int:
    """A multiple of `workers` by a power of two, so that it divides any count of buckets."""
    count = workers
    while size > count * PARTITION_BYTES and 2 * count <= MOST_BUCKETS:
        count *= 2
    return count


def bucket_count(partitions: int) -> int:
    count = partitions
    while count < partitions * BUCKETS_A_PARTITION and 2 * count <= MOST_BUCKETS:
        count *= 2
    return count


def worth_broadcasting(others: int, staying: int, partitions: int, workers: int) -> bool:
    """Whether sending `others` bytes to every worker halves the traffic of a shuffle, and the
    input that would stay in its `partitions` keeps the workers busy."""
    crowded = 2 * partitions <= workers and staying > SPREAD_BYTES
    return not crowded and others <= BROADCAST_BYTES and 2 * others * workers <= staying + others


def shuffle_routes(
    inputs: Mapping[str, Held], linear: Collection[str], partitions: int
) -> dict[str, Shuffle]:
    """A bucket that would fill half a partition is dealt out, and its partners follow as copies."""
    best: tuple[float, str, dict[int, int]] = (0, "", {})
    for name in inputs.keys() & linear if partitions > 1 else ():
        rows = inputs[name].bucket_rows
        share = max(sum(rows) / partitions / 2, LEAST_HEAVY_ROWS)
        pieces = {
            bucket: min(partitions, math.ceil(2 * count / share))
            for bucket, count in enumerate(rows)
            if count > share
        }
        heavy = sum(rows[bucket] for bucket in pieces)
        best = max(best, (heavy, name, pieces), key=lambda choice: choice[:2])
    _, dealt, pieces = best
    return {name: Shuffle(partitions, pieces, copied=name != dealt) for name in inputs}
