"""Sums up what the tasks of a step receive."""

from collections.abc import Mapping, Sequence

from sqlssj.engine.cluster.stages import Broadcast, Exchange, Shuffle
from sqlssj.engine.stats import Traffic


def traffic(
    exchange: Exchange,
    workers: int,
    rows: Mapping[str, Sequence[float]],
    sizes: Mapping[str, float],
) -> Traffic:
    """`rows` holds, for each shuffled feed, what each partition gets; `sizes` holds its bytes."""
    shuffled = [feed for feed in exchange.feeds if isinstance(feed.route, Shuffle)]
    broadcast = [feed.held for feed in exchange.feeds if isinstance(feed.route, Broadcast)]
    loads = [0.0] * exchange.partitions
    for feed in shuffled:
        for partition, count in enumerate(rows[feed.alias]):
            loads[partition] += count
    copies = min(workers, exchange.partitions)
    received = round(sum(loads)), copies * sum(held.rows for held in broadcast)
    distinct = sum(feed.held.rows for feed in shuffled) + sum(held.rows for held in broadcast)
    return Traffic(
        exchange.plan,
        exchange.partitions,
        shuffled_rows=received[0],
        shuffled_bytes=round(sum(sizes[feed.alias] for feed in shuffled)),
        broadcast_rows=received[1],
        broadcast_bytes=copies * sum(held.bytes for held in broadcast),
        replication=sum(received) / distinct if distinct else None,
        heaviest=imbalance(loads) if shuffled else None,
    )


def imbalance(loads: Sequence[float]) -> float:
    """The heaviest load over the mean."""
    return max(loads) * len(loads) / sum(loads) if any(loads) else 1.0
