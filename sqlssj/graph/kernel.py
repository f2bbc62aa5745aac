"""The step kernel: uniform, weighted and node2vec steps, on whatever part of a graph is resident.

A step waits on memory, so a few hundred walkers move together. Each stage prefetches, for all of
them, what the next stage reads. Every random draw is a hash of (seed, walk, step, trial), so no
walk depends on when, where or beside which others it is computed.

node2vec is exact rejection sampling (KnightKing, Yang et al. 2019): propose an arc as a first-order
walk would, then accept it by its bias. The test for a common neighbour may need another block, so a
walker can wait in a pool with its proposal.

A walker is three words of two halves, high then low. Pools keep the third only for node2vec.

    who      walk, counted from `Rules.first_walk`; steps taken
    where    previous vertex; vertex
    trial    rejections in this step; the proposed vertex that awaits its test

A visit is one word: `walk << step_bits | step` (with no step if `step_bits` is 0); vertex.
"""

from typing import Any, NamedTuple

import numpy as np

from sqlssj.graph.machine import compiled, mix, pointers, prefetch
from sqlssj.graph.settings import Array

LANES = 256
LOW = 2**32 - 1
NONE = 2**31 - 1  # no vertex; as a number of steps, no limit
ABSENT = -(2**63)  # the base of a block that is not resident
_STOP, _RESTART, _RETURN, _ARC, _ACCEPT = range(5)
_MOVE, _PROPOSE, _TEST, _END = range(4)


class Rules(NamedTuple):
    key: int  # the hashed seed
    first_walk: int
    steps: int
    stop: float
    restart: float
    second_order: bool
    back: float  # node2vec's biases, over the larger of the last two
    near: float
    far: float
    starts: Array  # empty for all vertices
    start_count: int
    repeat: int
    step_bits: int


class View(NamedTuple):
    """The resident blocks. Block b holds the vertices from `bounds[b]` to `bounds[b + 1]`."""

    offsets: Array
    targets: Array
    weights: Array
    weighted: bool
    undirected: bool
    bounds: Array
    hints: Array  # `hints[v >> hint_bits]` is at or just before the block of v
    hint_bits: int
    offset_base: Array  # for each block, what to add to a place in a file for that in its array
    target_base: Array
    weight_base: Array


class Output(NamedTuple):
    visits: Array
    leavers: Array  # the walkers that must wait; a row more than can come in
    homes: Array  # the block that each of them waits for
    traffic: Array  # how often each block was asked for


class Lanes(NamedTuple):
    """The walkers that move together, a column of `LANES` words for each field."""

    who: Array
    where: Array
    trial: Array
    block: Array
    vertex: Array  # to move to, or -1 for the target at `place`
    action: Array
    place: Array  # in the offsets, then the arcs. A search narrows it and `size` to `wanted`
    size: Array
    wanted: Array
    searching: Array


@compiled
def _draw(key: int, first_walk: int, who: int, trial: int, purpose: int) -> float:
    """A uniform number in [0, 1)."""
    state = (
        np.uint64(key)
        + np.uint64(first_walk + (who >> 32)) * np.uint64(0x9E3779B97F4A7C15)
        + np.uint64(who & LOW) * np.uint64(0xD1B54A32D192ED03)
        + np.uint64((trial >> 32) * 8 + purpose) * np.uint64(0x8CB92BA72F3D8DD7)
    )
    return float(np.int64(mix(state) >> np.uint64(11))) * 2.0**-53


@compiled
def _visit(who: int, vertex: int, step_bits: int) -> int:
    return ((who >> 32 << step_bits) | (who & ((1 << step_bits) - 1))) << 32 | vertex


@compiled
def _start(rules: Rules, walk: int) -> int:
    place = (rules.first_walk + walk) // rules.repeat % rules.start_count
    return int(rules.starts[place]) if len(rules.starts) else place


@compiled
def spawn(rules: Rules, first: int, walkers: Array, visits: Array) -> None:
    """Fills `walkers` with new ones from walk `first` on, and `visits` with their starts."""
    for row in range(len(walkers)):
        who, vertex = (first + row) << 32, _start(rules, first + row)
        walkers[row, 0], walkers[row, 1] = who, NONE << 32 | vertex
        if rules.second_order:
            walkers[row, 2] = NONE
        visits[row] = _visit(who, vertex, rules.step_bits)


@compiled
def advance(
    rules: Rules, resident: View, room: Lanes, walkers: Array, horizon: int, out: Output
) -> tuple[int, int, int]:
    """Moves each walker until it ends, needs an absent block or has taken `horizon` steps.

    It returns early if the visits fill up. Gives the number of visits, the number of leavers, and
    the row from which `walkers` holds those still to be moved.
    """
    view, lanes = pointers(resident), pointers(room)
    live = taken = visits = leavers = np.int64(0)
    while (live or taken < len(walkers)) and visits + LANES <= len(out.visits):
        while live < LANES and taken < len(walkers):
            lanes.who[live], lanes.where[live] = walkers[taken, 0], walkers[taken, 1]
            lanes.trial[live] = walkers[taken, 2] if rules.second_order else NONE
            live, taken = live + 1, taken + 1
        live, leavers = _route(rules, view, lanes, live, horizon, out, leavers)
        _choose(rules, view, lanes, live)
        if view.weighted:
            _weigh(view, lanes, live)
        if rules.second_order:
            _judge(rules, view, lanes, live)
        visits = _move(rules, view, lanes, live, out.visits, visits)
    for lane in range(live):
        taken -= 1
        walkers[taken, 0], walkers[taken, 1] = lanes.who[lane], lanes.where[lane]
        if rules.second_order:
            walkers[taken, 2] = lanes.trial[lane]
    return int(visits), int(leavers), int(taken)


@compiled
def _route(
    rules: Rules, view: View, lanes: Lanes, live: Any, horizon: int, out: Output, leavers: Any
) -> tuple[Any, Any]:
    """Drops the walkers that have ended, and hands out those that must wait.

    Each is written to both places and counted in one, because no branch could predict which.
    """
    kept = 0
    for lane in range(live):
        who, where, trial = lanes.who[lane], lanes.where[lane], lanes.trial[lane]
        going = who & LOW < rules.steps
        if rules.stop:
            going &= _draw(rules.key, rules.first_walk, who, 0, _STOP) >= rules.stop
        vertex = where & LOW
        if trial & LOW != NONE:
            # Undirected, either end can make the test, and the proposed one may be needed next.
            vertex = trial & LOW if view.undirected else where >> 32
        block, here = 0, True
        if view.hint_bits >= 0:
            block = view.hints[vertex >> view.hint_bits]
            while vertex >= view.bounds[block + 1]:
                block += 1
            here = (view.offset_base[block] != ABSENT) & (who & LOW < horizon)
            out.traffic[block] += 1
            out.leavers[leavers, 0], out.leavers[leavers, 1] = who, where
            if rules.second_order:
                out.leavers[leavers, 2] = trial
            out.homes[leavers] = block
            leavers += going & (not here)
        lanes.who[kept], lanes.where[kept], lanes.trial[kept] = who, where, trial
        place = (view.offset_base[block] + vertex) * (going & here)
        lanes.block[kept], lanes.place[kept] = block, place
        prefetch(view.offsets, place)
        kept += going & here
    return kept, leavers


@compiled
def _choose(rules: Rules, view: View, lanes: Lanes, live: Any) -> None:
    """Settles what each walker does, and which arc it takes or which arcs it searches."""
    key, first_walk = rules.key, rules.first_walk
    for lane in range(live):
        who, where, trial = lanes.who[lane], lanes.where[lane], lanes.trial[lane]
        block, first = lanes.block[lane], view.offsets[lanes.place[lane]]
        degree = view.offsets[lanes.place[lane] + 1] - first
        place = view.target_base[block] + first
        action, vertex = _MOVE, -1
        if trial & LOW != NONE:
            action, lanes.size[lane] = _TEST, degree
            lanes.wanted[lane] = where >> 32 if view.undirected else trial & LOW
        elif rules.restart and (
            degree == 0 or _draw(key, first_walk, who, 0, _RESTART) < rules.restart
        ):
            vertex = _start(rules, who >> 32)
            lanes.where[lane] = NONE  # it arrives from nowhere, as it did at first
        elif degree == 0:
            action = _END
        else:
            if rules.second_order and where >> 32 != NONE and degree > 1:
                action = _PROPOSE
                if rules.back > 1 and _returns(
                    rules, view, who, where, trial, block, first, degree
                ):
                    action, vertex = _MOVE, where >> 32
            dart = _draw(key, first_walk, who, trial, _ARC)
            if view.weighted:
                place = view.weight_base[block] + first
                lanes.size[lane], lanes.wanted[lane] = degree, int(dart * 2.0**53)
                prefetch(view.weights, place + degree - 1)
            else:
                place += int(dart * degree)
                prefetch(view.targets, place)
        lanes.action[lane], lanes.vertex[lane], lanes.place[lane] = action, vertex, place


@compiled
def _returns(
    rules: Rules, view: View, who: int, where: int, trial: int, block: int, first: int, degree: int
) -> bool:
    """Whether this trial goes back, on the part of that bias which exceeds all others.

    Drawing the excess apart keeps a small p from having every other proposal rejected.
    """
    draw, excess = _draw(rules.key, rules.first_walk, who, trial, _RETURN), rules.back - 1
    sums = view.weight_base[block] + first
    total = view.weights[sums + degree - 1] if view.weighted else degree
    weight = total if view.weighted else 1  # a bound, which spares most trials the search
    if draw * (total + excess * weight) >= excess * weight:
        return False
    arcs = view.target_base[block] + first
    arc, size = 0, degree
    while size > 1:
        half = size >> 1
        arc += half * (view.targets[arcs + arc + half - 1] < where >> 32)
        size -= half
    if view.targets[arcs + arc] != where >> 32:
        return False
    if view.weighted:
        weight = view.weights[sums + arc] - (view.weights[sums + arc - 1] if arc else 0)
    return bool(draw * (total + excess * weight) < excess * weight)


@compiled
def _weigh(view: View, lanes: Lanes, live: Any) -> None:
    """Finds the arc on whose stretch of the running weights each walker's dart falls."""
    count = 0
    for lane in range(live):
        if lanes.action[lane] <= _PROPOSE and lanes.vertex[lane] < 0:
            total = view.weights[lanes.place[lane] + lanes.size[lane] - 1]
            lanes.wanted[lane] = int(lanes.wanted[lane] * 2.0**-53 * total) + 1
            lanes.searching[count] = lane
            count += 1
    _search(view.weights, lanes, count)
    for lane in range(live):
        if lanes.action[lane] <= _PROPOSE:
            block = lanes.block[lane]
            lanes.place[lane] += view.target_base[block] - view.weight_base[block]
            prefetch(view.targets, lanes.place[lane])


@compiled
def _judge(rules: Rules, view: View, lanes: Lanes, live: Any) -> None:
    """Accepts or rejects node2vec's proposals. Only a draw between two biases needs the test."""
    count = 0
    for lane in range(live):
        lanes.searching[count] = lane
        count += lanes.action[lane] == _TEST
    _search(view.targets, lanes, count)
    for lane in range(live):
        action, trial = lanes.action[lane], lanes.trial[lane]
        if action != _PROPOSE and action != _TEST:
            continue
        draw = _draw(rules.key, rules.first_walk, lanes.who[lane], trial, _ACCEPT)
        if action == _TEST:
            vertex = trial & LOW
            linked = view.targets[lanes.place[lane]] == lanes.wanted[lane]
            bias = rules.near if linked else rules.far
        else:
            vertex = view.targets[lanes.place[lane]]
            if vertex == lanes.where[lane] >> 32:
                bias = rules.back
            elif draw < min(rules.near, rules.far):
                bias = 1.0
            else:
                lanes.trial[lane] = trial >> 32 << 32 | vertex
                continue
        if draw < bias:
            lanes.action[lane], lanes.vertex[lane] = _MOVE, vertex
        else:
            lanes.trial[lane] = ((trial >> 32) + 1) << 32 | NONE


@compiled
def _search(values: Array, lanes: Lanes, count: int) -> None:
    """Binary searches side by side, each to the first value that reaches `wanted`, or the last."""
    while count:
        for each in range(count):
            lane = lanes.searching[each]
            prefetch(values, lanes.place[lane] + (lanes.size[lane] >> 1) - 1)
        kept = 0
        for each in range(count):
            lane = lanes.searching[each]
            half = lanes.size[lane] >> 1
            probe = values[lanes.place[lane] + max(half - 1, 0)]
            lanes.place[lane] += half * (probe < lanes.wanted[lane])
            lanes.size[lane] -= half
            lanes.searching[kept] = lane
            kept += lanes.size[lane] > 1
        count = kept


@compiled
def _move(rules: Rules, view: View, lanes: Lanes, live: Any, visits: Array, count: Any) -> Any:
    for lane in range(live):
        if lanes.action[lane] == _MOVE:
            vertex = lanes.vertex[lane]
            if vertex < 0:
                vertex = view.targets[lanes.place[lane]]
            who = lanes.who[lane] + 1
            lanes.who[lane], lanes.trial[lane] = who, NONE
            lanes.where[lane] = (lanes.where[lane] & LOW) << 32 | vertex
            visits[count] = _visit(who, vertex, rules.step_bits)
            count += 1
        elif lanes.action[lane] == _END:
            lanes.who[lane] |= LOW
    return count
