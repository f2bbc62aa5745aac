"""Inputs for the similarity benchmarks, and the C++ baseline."""

import math
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
from harness import SHARED, cached, process, unpacked

_CHUNK = 250_000


def public(name: str) -> Path:
    return unpacked(f"sets/{name}.txt.gz")


def baseline(file: Path, threshold: float, repeats: int = 1) -> tuple[float, int]:
    """The C++ PPJoin's own seconds from file to count, and that count."""
    source = SHARED / "baselines" / "ppjoin.cpp"
    command = ["g++", "-O3", "-march=native", source, "-o"]
    program = cached("ppjoin", lambda path: subprocess.run([*command, path], check=True))
    runs = [process([program, file, threshold]).stdout.split() for _ in range(repeats)]
    return min(float(seconds) for _, seconds in runs), int(runs[0][0])


def skewed(sets: int, common_share: float = 0) -> Path:
    """Sets of about 22 tokens, whose frequencies follow Zipf's law. One in ten is a near copy.

    Token 0 is added to `common_share` of the sets.
    """

    def make(path: Path) -> None:
        chance = np.random.default_rng(sets)
        with path.open("wb") as out:
            for start in range(0, sets, _CHUNK):
                frame = _chunk(chance, min(_CHUNK, sets - start), common_share)
                frame.write_csv(out, include_header=False)

    return cached(f"skewed-{sets}-{common_share}.txt", make)


def _chunk(chance: np.random.Generator, sets: int, common_share: float) -> pl.DataFrame:
    width, universe = 40, 5_000_000
    tokens = np.exp(chance.uniform(math.log(10), math.log(universe), (sets, width))).astype(int)
    tokens[:, 0] *= chance.random(sets) >= common_share
    sizes = chance.integers(5, width + 1, sets)
    copies = np.flatnonzero(chance.random(sets) < 0.1)
    originals = chance.integers(0, sets, len(copies))
    changed = chance.random((len(copies), width)) < 0.08
    tokens[copies] = np.where(changed, tokens[copies], tokens[originals])
    sizes[copies] = sizes[originals]
    line = pl.col("tokens").arr.to_list().list.head("size").cast(pl.List(pl.String)).list.join(" ")
    return pl.DataFrame({"tokens": tokens, "size": sizes}).select(line)


def as_names(file: Path) -> Path:
    """Raw text with the same sets: a CSV of capitalised, punctuated words in place of numbers."""

    def make(path: Path) -> None:
        line = pl.Series("text", file.read_text().splitlines())
        letters = line.str.replace_many(list("0123456789"), list("etaoinshré"))
        text = letters.str.replace_all(" ", ", ").str.to_titlecase()
        pl.DataFrame({"text": text}).with_row_index("id").write_csv(path)

    return cached(f"{file.stem}-words.csv", make)


def part(file: Path, every: int, offset: int = 0) -> Path:
    """Every so-manieth line."""
    return cached(
        f"{file.stem}-{offset}-of-{every}.txt",
        lambda path: path.write_text("".join(file.read_text().splitlines(True)[offset::every])),
    )
