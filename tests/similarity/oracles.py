"""Brute force in exact fractions, and seeded sets to try it on."""

import math
import random
from collections import Counter
from fractions import Fraction

import pyarrow as pa

RATIOS = ["jaccard", "cosine", "dice", "containment"]
MEASURES = [*RATIOS, "overlap"]


def random_sets(seed, count=60, universe=40, longest=12):
    """Skewed tokens, with copies, near copies, private tokens, repeats and empty records."""
    chance = random.Random(seed)
    sets = []
    for row in range(count):
        if sets and chance.random() < 0.12:
            sets.append(chance.choice(sets))
            continue
        if sets and chance.random() < 0.45:
            tokens = [each for each in chance.choice(sets) if chance.random() < 0.9]
            tokens += chance.choices(range(universe), k=chance.choice([0, 0, 1, 2]))
        else:
            size = chance.randint(0, longest)
            tokens = [int(universe * chance.random() ** 2) for _ in range(size)]
        private = [10**6 * (seed + 1) + 10 * row + n for n in range(chance.choice([0, 0, 0, 1, 3]))]
        sets.append(tokens + private)
    return sets


def table(sets, **columns):
    return pa.table({"tokens": pa.array(sets, pa.list_(pa.int64())), **columns})


def idf(*sides):
    sets = [set(each) for side in sides for each in side if each]
    holders = Counter(token for each in sets for token in each)
    return {token: round(100 * math.log(1 + len(sets) / n)) for token, n in holders.items()}


def exact(measure, a, b, weights=None):
    """The similarity as a fraction; for cosine, its square."""
    power = 2 if measure == "cosine" else 1

    def size(tokens):
        return sum(weights[token] ** power for token in tokens) if weights else len(tokens)

    shared, left, right = size(a & b), size(a), size(b)
    if not shared:
        return Fraction(0)
    return {
        "jaccard": Fraction(shared, left + right - shared),
        "cosine": Fraction(shared**2, left * right),
        "dice": Fraction(2 * shared, left + right),
        "containment": Fraction(shared, left),
        "overlap": Fraction(shared),
    }[measure]


def brute_force(left, right=None, *, threshold, measure="jaccard", weights=None, both_ways=False):
    """Sorted (left row, right row, similarity)."""
    power = 2 if measure == "cosine" else 1
    least = Fraction(str(threshold)) ** power
    others = [set(each) for each in (left if right is None else right)]
    pairs = []
    for i, a in enumerate(map(set, left), 1):
        for j, b in enumerate(others, 1):
            if right is None and (i == j or (i > j and not both_ways and measure != "containment")):
                continue
            if (value := exact(measure, a, b, weights)) and value >= least:
                pairs.append((i, j, round(float(value) ** (1 / power), 9)))
    return pairs


def rows(result):
    return [tuple(row.values()) for row in result.arrow().to_pylist()]


def pairs_of(result):
    return sorted((i, j, round(similarity, 9)) for i, j, similarity in rows(result))
