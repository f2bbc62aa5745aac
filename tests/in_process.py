"""Stands in for Spark, so that plans and tasks are tested without starting it."""

import pickle

from sqlssj.engine.cluster.stages import Broadcast, Stay
from sqlssj.engine.spark.blocks import Report


class InProcess:
    """A backend whose tables are lists of partitions, each a list of blocks."""

    task_threads = 1
    shares_scratch = True

    def __init__(self, slots):
        self.slots = slots
        self.stages = 0
        self.pulled_bytes = 0

    def run(self, task, partitions, feeds):
        self.stages += 1
        inboxes = [[] for _ in range(partitions)]
        for feed in feeds:
            for origin, blocks in enumerate(feed.held.data):
                for block in blocks:
                    for target in _targets(feed.route, origin, block, partitions):
                        inboxes[target].append((feed.alias, block.rows))
        task, total, outputs = pickle.loads(pickle.dumps(task)), Report(), []
        for partition, inbox in enumerate(inboxes):
            outputs.append(list(task(partition, inbox, report := Report())))
            total.add(report)
        return outputs, total

    def put(self, partitions):
        return list(partitions) or [[]]

    def get(self, data, size):
        self.pulled_bytes += size
        return (block.rows for blocks in data for block in blocks)

    def release(self, keep):
        pass

    def cancel(self):
        pass


def _targets(route, origin, block, partitions):
    if isinstance(route, Stay):
        return [origin]
    if isinstance(route, Broadcast):
        return range(partitions)
    pieces = route.pieces.get(block.bucket, 1)
    chosen = range(pieces) if route.copied else [(block.place + origin) % pieces]
    return [(block.bucket + piece) % route.partitions for piece in chosen]


def stand_in(monkeypatch, slots):
    """Makes `engine="spark"` run on `slots` workers in this process."""
    backend = InProcess(slots)
    monkeypatch.setattr("sqlssj.engine.spark.session.open_backend", lambda *_: backend)
    return backend
