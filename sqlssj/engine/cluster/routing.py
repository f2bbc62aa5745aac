"""Chooses, from measured sizes, how the keyed inputs of a step come to meet."""

import math
from collections.abc import Collection, Mapping

from sqlssj.engine.cluster.stages import Broadcast, Held, Shuffle, Stay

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


def broadcast_routes(
    inputs: Mapping[str, Held], linear: Collection[str], workers: int
) -> dict[str, Stay | Broadcast | Shuffle] | None:
    """Leaves the largest input where it is, if broadcasting the others halves the traffic."""
    largest = max(inputs, key=lambda name: inputs[name].bytes)
    size = inputs[largest].bytes
    others = sum(held.bytes for held in inputs.values()) - size
    crowded = len(inputs[largest].partition_rows) < workers and size > SPREAD_BYTES
    if largest not in linear or crowded or len(inputs) == 1:
        return None
    if others > BROADCAST_BYTES or 2 * others * workers > size + others:
        return None
    return {name: Stay() if name == largest else Broadcast() for name in inputs}


def shuffle_routes(
    inputs: Mapping[str, Held], linear: Collection[str], partitions: int
) -> dict[str, Stay | Broadcast | Shuffle]:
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
