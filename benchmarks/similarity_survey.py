"""The survey's experiment: `python benchmarks/similarity_survey.py [SECTION...]`.

`grid` times every algorithm on four data sets from 0.95 down to 0.3, with a limit for each run.
`workers` models the load on 2 to 64 workers. `vj` sets `auto` beside plain VJ on the hard cells.
"""

import sys

import polars as pl
from harness import WORK, geometric_mean, table
from similarity import HARD
from similarity_data import part, public, skewed

import sqlssj

DATA = ["retail", "names3g", "pypi", "manpages"]
THRESHOLDS = [0.95, 0.9, 0.8, 0.7, 0.5, 0.3]
LIMIT = 4
WORKERS = [2, 4, 8, 16, 32, 64]


def compared(file: object, **options: object) -> pl.DataFrame:
    with sqlssj.compare_algorithms(file, memory="12GB", **options) as result:
        frame = result.pl()
    counts = frame.drop_nulls("pairs").group_by("threshold").agg(pl.col("pairs").n_unique())
    assert counts["pairs"].max() in (1, None), frame
    return frame


def grid() -> None:
    frames = [
        compared(public(name), threshold=THRESHOLDS, time_limit=LIMIT, workers=[]).with_columns(
            data=pl.lit(name)
        )
        for name in DATA
    ]
    runs = pl.concat(frames)
    runs.write_csv(WORK / "survey.csv")
    seconds = runs.pivot("algorithm", index=["data", "threshold"], values="seconds")
    rows = (
        [f"{name} {t}", *("" if s is None else round(s, 2) for s in rest)]
        for name, t, *rest in seconds.iter_rows()
    )
    table(
        f"Seconds without preparation (empty: over {LIMIT})", ["cell", *seconds.columns[2:]], rows
    )

    cell, named = ["data", "threshold"], pl.col("algorithm") != "auto"
    best, best_named = (
        pl.col("seconds").min().over(cell),
        pl.col("seconds").filter(named).min().over(cell),
    )
    summary = (
        runs.with_columns(best=best, best_named=best_named)
        .group_by("algorithm", maintain_order=True)
        .agg(
            finished=pl.col("seconds").count(),
            wins=(pl.col("seconds") == pl.col("best")).sum(),
            wins_among_named=(pl.col("seconds") == pl.col("best_named")).sum(),
            worst_ratio=(pl.col("seconds").fill_null(LIMIT) / pl.col("best")).max(),
            worst_over_a_second=(pl.col("seconds").fill_null(LIMIT) / pl.col("best"))
            .filter(pl.col("best") > 1)
            .max(),
        )
    )
    title = (
        "Ratios to the winner, a time-out counted at the limit (target for auto: 1.2 over a second)"
    )
    table(title, [name.replace("_", " ") for name in summary.columns], summary.iter_rows())


def workers() -> None:
    sample = part(public("retail"), 16)  # small enough for every algorithm to finish
    runs = compared(sample, threshold=0.7, workers=WORKERS, time_limit=30)
    runs = runs.with_columns(speed_up=pl.col("workers") / pl.col("straggler"))
    wide = runs.pivot("workers", index=["algorithm", "replication"], values="speed_up")
    table("Modelled speed-up by workers, a 16th of retail at 0.7", wide.columns, wide.iter_rows())

    cells = {f"{name} {t}": (public(name), t) for name, t in [HARD[0], HARD[1], HARD[3]]}
    cells["one token in half of 200,000 sets, 0.3"] = (skewed(200_000, 0.5), 0.3)
    rows = (
        [cell, *row]
        for cell, (file, threshold) in cells.items()
        for row in compared(file, threshold=threshold, algorithm="auto", workers=64, time_limit=60)
        .select("straggler", "straggler_balanced", "replication")
        .iter_rows()
    )
    columns = ["cell", "by its keys alone", "as run", "replication"]
    table("The straggler ratio of auto at 64 workers (target: under 1.5)", columns, rows)


def vj() -> None:
    rows = []
    for name, threshold in HARD:
        limit = 15
        frame = compared(
            public(name),
            threshold=threshold,
            algorithm=["auto", "vj"],
            workers=[],
            time_limit=limit,
        )
        ours, plain = frame["seconds"]
        rows.append(
            [f"{name} {threshold}", ours, plain or f"over {limit}", (plain or limit) / ours]
        )
    rows.append(["geometric mean, at least", "", "", geometric_mean(row[3] for row in rows)])
    table("auto beside plain VJ (target: 2)", ["cell", "auto s", "vj s", "ratio"], rows)


if __name__ == "__main__":
    sections = {each.__name__: each for each in (grid, workers, vj)}
    for section in sys.argv[1:] or sections:
        sections[section]()
