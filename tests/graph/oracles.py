"""Textbook answers, from plain Python and linear algebra. A graph is a list of edges."""

import random
from collections import defaultdict
from itertools import combinations

import numpy as np
import pyarrow
from scipy import sparse


def table(edges):
    names = ["source", "target", "weight"]
    return pyarrow.table(dict(zip(names, map(list, zip(*edges, strict=True)), strict=False)))


def random_edges(seed, vertices, edges, weighted=False):
    """Skewed, and with loops, repeats and dead ends."""
    chance = random.Random(seed)
    ends = [
        (int(vertices * 0.9 * chance.random() ** 2), chance.randrange(vertices))
        for _ in range(edges)
    ]
    return [(*pair, chance.choice([0, 0.5, 1, 2.25, 7])) for pair in ends] if weighted else ends


def snap_edges(path):
    lines = path.read_text().splitlines()
    return [tuple(map(int, line.split())) for line in lines if not line.startswith("#")]


def neighbours(edges, undirected=False):
    """For each vertex, the weight of each way out. Repeats count once, or their weights add."""
    out = {vertex: {} for edge in edges for vertex in edge[:2]}
    for source, target, *weight in edges:
        for tail, head in (
            {(source, target), (target, source)} if undirected else [(source, target)]
        ):
            if weight != [0]:
                out[tail][head] = out[tail].get(head, 0) + weight[0] if weight else 1
    return out


def path_chances(out, start, steps, p=1, q=1, stop=0, restart=0):
    """The probability of every possible walk."""
    chances = defaultdict(float)

    def extend(path, previous, chance):
        here = path[-1]
        if len(path) > steps:
            chances[path] += chance
            return
        chances[path] += chance * stop
        chance *= 1 - stop
        if restart:
            jump = restart if out[here] else 1
            extend((*path, start), None, chance * jump)
            chance *= 1 - jump
        if not out[here]:
            chances[path] += chance
        weights = {vertex: weight * bias(previous, vertex) for vertex, weight in out[here].items()}
        for vertex, weight in weights.items():
            extend((*path, vertex), here, chance * weight / sum(weights.values()))

    def bias(previous, vertex):
        if previous is None:
            return 1
        return 1 / p if vertex == previous else 1 if vertex in out[previous] else 1 / q

    extend((start,), None, 1.0)
    return {path: chance for path, chance in chances.items() if chance}


def transitions(out):
    """Each vertex's place, and the matrix of one step, in which a dead end's row is empty."""
    place = {vertex: number for number, vertex in enumerate(out)}
    matrix = sparse.dok_array((len(out), len(out)))
    for source, targets in out.items():
        total = sum(targets.values())
        for target, weight in targets.items():
            matrix[place[source], place[target]] = weight / total
    return place, matrix.tocsr()


def pagerank(out, sources, stop=0.15):
    """Power iteration. Dead ends lead to the sources, as in networkx."""
    place, step = transitions(out)
    home = np.zeros(len(out))
    home[[place[source] for source in sources]] = 1 / len(sources)
    dead = np.array([not targets for targets in out.values()])
    scores = home
    for _ in range(300):
        scores = stop * home + (1 - stop) * (scores @ step + scores[dead].sum() * home)
    return dict(zip(out, scores, strict=True))


def simrank(edges, source, decay=0.8, undirected=False):
    """The fixed point of S = decay * W S W', with ones on the diagonal."""
    into = neighbours([(target, source) for source, target in edges], undirected)
    place, step = transitions(into)
    # A vertex that nothing points at is like itself alone, so it needs no row or column.
    inner = np.flatnonzero(step.sum(axis=1))
    outer = np.flatnonzero(step.sum(axis=1) == 0)
    step = step.astype(np.float32)
    within, leaving = step[inner][:, inner], step[inner][:, outer]
    constant, scores = (leaving @ leaving.T).toarray(), np.eye(len(inner), dtype=np.float32)
    for _ in range(60):
        earlier, scores = scores, decay * (within @ (within @ scores).T + constant)
        np.fill_diagonal(scores, 1)
        if abs(scores - earlier).max() < 1e-7:
            break
    row = np.zeros(len(into))
    if place[source] in inner:
        row[inner] = scores[list(inner).index(place[source])]
    return dict(zip(into, row, strict=True)) | {source: 1}


def graphlet_counts(edges):
    """Triangles and open wedges."""
    near = {v: set(others) - {v} for v, others in neighbours(edges, undirected=True).items()}
    closed = sum(len(near[v] & near[other]) for v in near for other in near[v]) // 2
    wedges = sum(len(others) * (len(others) - 1) // 2 for others in near.values())
    return closed // 3, wedges - closed


class Domination:
    def __init__(self, out, steps):
        self.place, self.step = transitions(out)
        self.steps = steps

    def of(self, picks):
        """The expected number of vertices whose walk hits one of the picks."""
        picked = np.zeros(len(self.place), bool)
        picked[[self.place[pick] for pick in picks]] = True
        hit = picked.astype(float)
        for _ in range(self.steps):
            hit = np.where(picked, 1, self.step @ hit)
        return hit.sum()

    def best(self, count):
        return max(map(self.of, combinations(self.place, count)))
