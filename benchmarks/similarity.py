"""The similarity join beside its peers: `python benchmarks/similarity.py [SECTION...]`."""

import math
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import ROOT, SQLSSJ, WORK, best_of, geometric_mean, peer_python, process, table
from similarity_data import as_names, baseline, part, public, skewed

import sqlssj

HARD = [("names3g", 0.5), ("pypi", 0.7), ("pypi", 0.5), ("manpages", 0.7), ("manpages", 0.5)]
OTHER = [("retail", 0.5), ("retail", 0.3), ("names3g", 0.7), ("pypi", 0.9), ("manpages", 0.9)]
Rows = Iterator[list[object]]


def count(*inputs: Path, **options: object) -> int:
    with sqlssj.join(*inputs, **options) as result:
        return result.count()


def beside_baseline(cells: list[tuple[str, float]]) -> Rows:
    ratios = []
    for name, threshold in cells:
        theirs, expected = baseline(public(name), threshold, repeats=2)
        ours, pairs = best_of(2, partial(count, public(name), threshold=threshold))
        assert pairs == expected, (name, threshold, pairs, expected)
        ratios.append(theirs / ours)
        yield [f"{name} {threshold}", pairs, theirs, ours, ratios[-1]]
    yield ["geometric mean", "", "", "", geometric_mean(ratios)]


def hard() -> None:
    columns = ["cell", "pairs", "C++ s", "sqlssj s", "ratio"]
    table("Hard cells (target: mean 2, none under 0.5)", columns, beside_baseline(HARD))


def other() -> None:
    table("Other cells", ["cell", "pairs", "C++ s", "sqlssj s", "ratio"], beside_baseline(OTHER))


def kinds() -> None:
    pypi, names = public("pypi"), public("names3g")
    halves = part(pypi, 2), part(pypi, 2, 1)
    jobs = {
        "pypi 0.7, count": partial(count, pypi, threshold=0.7),
        "the same, written to Parquet": lambda: sqlssj.join(pypi, threshold=0.7).write(
            WORK / "pairs.parquet"
        ),
        "the same, from raw text with ids": partial(
            count, as_names(pypi), on="text", id="id", threshold=0.7
        ),
        "one half against the other": partial(count, *halves, threshold=0.7),
        "cosine 0.82": partial(count, pypi, threshold=0.82, measure="cosine"),
        "dice 0.82": partial(count, pypi, threshold=0.82, measure="dice"),
        "overlap 10": partial(count, pypi, threshold=10, measure="overlap"),
        "containment 0.9": partial(count, pypi, threshold=0.9, measure="containment"),
        "jaccard 0.7 with IDF weights": partial(count, pypi, threshold=0.7, weights="idf"),
        "dedupe at 0.7": lambda: sqlssj.dedupe(pypi, threshold=0.7).count(),
        "top-3 for a tenth of names3g in all of it": partial(
            count, part(names, 10), names, top_k=3
        ),
    }
    rows = ([name, *reversed(best_of(1, job))] for name, job in jobs.items())
    table("Other kinds of join", ["job", "rows", "seconds"], rows)


def python() -> None:
    peer = [
        peer_python("sets", "scipy", "SetSimilaritySearch"),
        ROOT / "benchmarks/similarity_peers.py",
    ]

    def rows() -> Rows:
        for name, threshold in [
            ("retail", 0.5),
            ("names3g", 0.5),
            ("manpages", 0.7),
            ("pypi", 0.7),
        ]:
            ours, pairs = best_of(2, partial(count, public(name), threshold=threshold))
            limit, seconds = max(12, math.ceil(12 * ours)), []
            for route in ("scipy", "allpairs"):
                found = process([*peer, route, public(name), threshold], limit=limit).stdout.split()
                # SetSimilaritySearch computes its bounds in floats, and loses a few pairs.
                assert not found or math.isclose(
                    int(found[0]), pairs, rel_tol=0.02 * (route != "scipy")
                )
                seconds.append(float(found[1]) if found else math.inf)
            ratio = f"{'over ' * (min(seconds) > limit)}{min(*seconds, limit) / ours:.1f}"
            yield [
                f"{name} {threshold}",
                *(s if s < limit else f"over {limit}" for s in seconds),
                ours,
                ratio,
            ]

    columns = ["cell", "blocked scipy s", "SetSimilaritySearch s", "sqlssj s", "ratio to the best"]
    table("Exact Python routes (target: 10, where the best takes over 10 s)", columns, rows())


def limits() -> None:
    pypi = public("pypi")
    small = [SQLSSJ, "join", as_names(part(pypi, 8371)), "--on", "text", "--id", "id", "-t", 0.5]
    tight = process(
        [
            SQLSSJ,
            "join",
            pypi,
            "-t",
            0.5,
            "--memory",
            "1GB",
            "-o",
            WORK / "pairs.parquet",
            "--count",
        ]
    )
    assert int(tight.stdout) == 58_128_322
    seconds, folder = best_of(1, partial(sqlssj.prepare, pypi, WORK / "prepared", replace=True))
    search = best_of(5, lambda: sqlssj.join(part(pypi, 8371), folder, threshold=0.7).arrow())[0]
    rows = [
        ["--help, whole process", process([SQLSSJ, "--help"], 7).seconds, "0.25 s"],
        ["100-row join, whole process", process(small, 7).seconds, "0.6 s"],
        ["pypi 0.5 to Parquet, --memory 1GB: peak MB", tight.peak_mb, "1,500 MB"],
        ["the same: seconds", tight.seconds, ""],
        ["prepare pypi", seconds, ""],
        ["100 queries against it at 0.7", search, "0.3 s"],
    ]
    table("Start-up, memory and search", ["what", "measured", "target"], rows)


def scale() -> None:
    def rows() -> Rows:
        for sets, threshold in [(10**6, 0.8), (10**7, 0.8), (10**5, 0.4), (10**6, 0.4)]:
            file = skewed(sets)
            theirs, expected = baseline(file, threshold)
            ours = process([SQLSSJ, "join", file, "-t", threshold, "--memory", "4GB", "--count"])
            assert int(ours.stdout) == expected
            yield [
                sets,
                file.stat().st_size // 10**6,
                threshold,
                expected,
                theirs,
                ours.seconds,
                ours.peak_mb,
            ]

    columns = ["sets", "file MB", "threshold", "pairs", "C++ s", "sqlssj s", "sqlssj peak MB"]
    table("Growth on skewed tokens, whole process, --memory 4GB", columns, rows())


if __name__ == "__main__":
    sections = {each.__name__: each for each in (hard, other, kinds, python, limits, scale)}
    for section in sys.argv[1:] or sections:
        sections[section]()
