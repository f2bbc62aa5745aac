"""Threads that each move walkers with buffers of their own."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from typing import TypeVar

import numpy as np

from sqlssj.graph.adjacency import Graph
from sqlssj.graph.kernel import LANES, NONE, Lanes, Output, Rules, View, advance, spawn
from sqlssj.graph.machine import mix
from sqlssj.graph.settings import Array, Resources, WalkSettings, pieces

A = TypeVar("A")
B = TypeVar("B")
# Takes a worker's number and some visits, which it must not keep.
VisitSink = Callable[[int, Array], None]
# Takes a worker's number, walkers that must wait, and the blocks that they wait for.
LeaverSink = Callable[[int, Array, Array], None]

_BUFFER_SHARE = 0.06
_BYTES_PER_ROW = 128
_MOST_ROWS = 2**15
_LEAST_BYTES_PER_WORKER = 2**18


class Crew:
    """Workers numbered from 0. The kernel lets go of the interpreter's lock, so they all run."""

    def __init__(self, resources: Resources) -> None:
        self.size = min(resources.threads, max(1, resources.memory // _LEAST_BYTES_PER_WORKER))
        rows = resources.share(_BUFFER_SHARE) // (self.size * _BYTES_PER_ROW)
        self.rows = min(max(rows, LANES), _MOST_ROWS)
        self.stopping = False
        numbers, self._local = count(), threading.local()
        self._threads = ThreadPoolExecutor(
            self.size, initializer=lambda: setattr(self._local, "number", next(numbers))
        )

    def close(self) -> None:
        self.stopping = True
        self._threads.shutdown(cancel_futures=True)

    def map(self, task: Callable[[int, A], B], items: Iterable[A]) -> Iterator[B]:
        """The value of `task(worker, item)` for each item, in order and only just ahead of use."""
        ahead: deque[Future[B]] = deque()
        for item in items:
            ahead.append(self._threads.submit(lambda i: task(self._local.number, i), item))
            if len(ahead) > self.size:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def each(self, task: Callable[[int, A], None], items: Iterable[A]) -> None:
        for _ in self.map(task, items):
            pass

    def share_out(self, task: Callable[[int], None]) -> None:
        """Runs `task` once with each worker's number. Do not mix it with a running `map`."""
        others = [self._threads.submit(task, number) for number in range(1, self.size)]
        task(0)
        for other in others:
            other.result()


class Worker:
    """Drives the kernel, and hands on what comes out of it."""

    def __init__(self, number: int, rows: int, settings: WalkSettings, blocks: int) -> None:
        self.number = number
        self._steps = 0
        width = walker_words(settings)
        self.walkers = np.empty((rows, width), np.int64)
        self._lanes = Lanes(*np.zeros((len(Lanes._fields), LANES + 8), np.int64))
        self.out = Output(
            visits=np.empty(2 * rows + LANES, np.int64),
            leavers=np.empty((rows + 1, width), np.int64),
            homes=np.empty(rows + 1, np.int64),
            traffic=np.zeros(blocks + 16, np.int64)[:blocks],
        )

    def collect_steps(self) -> int:
        """The steps taken since this was last asked."""
        steps, self._steps = self._steps, 0
        return steps

    def start(
        self, rules: Rules, view: View, walks: range, visit: VisitSink, leave: LeaverSink | None
    ) -> None:
        """Starts these walks, counted from the rules' first, and moves them as far as they go."""
        for part in pieces(walks, len(self.walkers)):
            spawn(rules, part.start, self.walkers[: len(part)], self.out.visits)
            visit(self.number, self.out.visits[: len(part)])
            self.move(rules, view, len(part), NONE, visit, leave)

    def move(
        self,
        rules: Rules,
        view: View,
        rows: int,
        horizon: int,
        visit: VisitSink,
        leave: LeaverSink | None,
    ) -> None:
        """Moves the first `rows` of `walkers`."""
        walkers, out = self.walkers[:rows], self.out
        while len(walkers):
            visits, leavers, done = advance(rules, view, self._lanes, walkers, horizon, out)
            self._steps += visits
            visit(self.number, out.visits[:visits])
            if leave and leavers:
                leave(self.number, out.leavers[:leavers], out.homes[:leavers])
            walkers = walkers[done:]


def walker_words(settings: WalkSettings) -> int:
    return 3 if settings.second_order else 2


def rules_for(graph: Graph, settings: WalkSettings, first_walk: int, step_bits: int) -> Rules:
    """The settings in the types for which the kernel is compiled."""
    starts = np.empty(0, np.int32) if settings.starts is None else settings.starts
    highest = max(1, 1 / settings.q)
    return Rules(
        key=int(mix(np.uint64(int(settings.seed) % 2**64))) >> 1,
        first_walk=int(first_walk),
        steps=NONE if settings.steps is None else int(settings.steps),
        stop=float(settings.stop),
        restart=float(settings.restart),
        second_order=bool(settings.second_order),
        back=float(1 / settings.p / highest),
        near=float(1 / highest),
        far=float(1 / settings.q / highest),
        starts=np.require(starts, np.int32, ["C", "W"]),
        start_count=len(starts) or graph.vertices,
        repeat=int(settings.repeat),
        step_bits=step_bits,
    )
