"""Inputs that no feature was tuned on, at a scale of `n` rows."""

from pathlib import Path

import numpy as np
import polars as pl
from harness import cached

import sqlssj


def _words(chance: np.random.Generator, vocabulary: int, count: int) -> pl.Series:
    letters = np.array(list("eeeaaooiiuttnnssrrllhdcmpbgfkwvyzjxq"))
    spelt = letters[chance.integers(0, len(letters), (vocabulary, 9))]
    lengths = chance.integers(4, 10, vocabulary)
    known = pl.Series(["".join(word[:n]).title() for word, n in zip(spelt, lengths, strict=True)])
    return known.gather((vocabulary * chance.random(count) ** 2).astype(int))


def firms(n: int, copy: bool = False) -> Path:
    """Company records. The copy is shuffled, and 1 row in 50 has a typo and another amount."""

    def make(path: Path) -> None:
        chance = np.random.default_rng(n)
        forms = pl.Series(["Ltd", "GmbH", "& Sons", "Inc"]).gather(chance.integers(0, 4, n))
        frame = pl.DataFrame({
            "id": np.arange(n),
            "name": _words(chance, n // 4, n) + " " + _words(chance, n // 20 + 9, n) + " " + forms,
            "town": _words(chance, 300, n),
            "amount": chance.integers(0, 10**7, n) / 100,
            "founded": np.datetime64("1950-01-01") + chance.integers(0, 25_000, n),
        })  # fmt: skip
        if copy:
            off = pl.col("id") % 50 == 0
            frame = frame.with_columns(
                name=pl.when(off).then(pl.col("name").str.slice(1)).otherwise("name"),
                amount=(pl.col("amount") + off).round(2),
            ).sample(fraction=1, shuffle=True, seed=n)
        frame.write_csv(path)

    return cached(f"interfaces/firms-{n}{'-copy' * copy}.csv", make)


def edges(n: int) -> Path:
    """A graph with 8 edges a vertex, most of them to near vertices and the rest to hubs."""

    def make(path: Path) -> None:
        chance, vertices = np.random.default_rng(n), n // 8
        source = chance.integers(0, vertices, n)
        near = (source + chance.integers(1, 50, n)) % vertices
        hub = (vertices * chance.random(n) ** 3).astype(int)
        target = np.where(chance.random(n) < 0.7, near, hub)
        pl.DataFrame({"source": source, "target": target}).write_parquet(path)

    return cached(f"interfaces/edges-{n}.parquet", make)


def triples(n: int) -> Path:
    return cached(f"interfaces/{n}.nt", lambda path: sqlssj.generate_rdf(path, triples=n, seed=77))


def store(n: int) -> Path:
    return cached(f"interfaces/store-{n}", lambda path: sqlssj.load_rdf(triples(n), path).close())
