"""Accuracy under skew, and keyed diffs beside diffly and datacompy. All times are whole processes.

python benchmarks/checks.py [griffin] [shapes] [peers] [formats]
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import checks_data
import harness

RULE = "source.id = target.id AND abs(source.v - target.v) <= 0.5"
# Each accepts the target's noise of 0.39 and not its offset of 3, so all miss the same rows.
SHAPES = [
    RULE,
    "source.id = target.id AND target.v BETWEEN source.v - 0.5 AND source.v + 0.5",
    "source.id = target.id AND abs(source.v - target.v) <= 0.5 + source.v * 1e-9",
    f"{RULE} AND levenshtein(source.name, target.name) <= 1",
    "source.v = target.v OR abs(source.v - target.v) <= 0.5",
]
DIFF_ROWS = 5_000_000

# Each peer gives what `sqlssj diff --json` does: the four counts and each column's mismatches.
PEERS = {
    "diffly": """
import json, sys, polars as pl
from diffly import compare_frames
found = compare_frames(*map(pl.scan_parquet, sys.argv[1:]), primary_key="id", abs_tol=0, rel_tol=0)
found.fraction_same()
print(json.dumps({
    "same": found.num_rows_joined_equal(), "changed": found.num_rows_joined_unequal(),
    "missing": found.num_rows_left_only(), "extra": found.num_rows_right_only(),
}))
""",
    "datacompy": """
import json, sys, polars as pl
from datacompy import PolarsCompare
found = PolarsCompare(*map(pl.read_parquet, sys.argv[1:]), join_columns="id")
same = found.count_matching_rows()
print(json.dumps({
    "same": same, "changed": len(found.intersect_rows) - same,
    "missing": len(found.df1_unq_rows), "extra": len(found.df2_unq_rows),
}))
""",
}


def checked(command: Sequence[object], expected: dict[str, int], repeats: int) -> harness.Process:
    run = harness.process(command, repeats, codes=(0, 1))
    found = json.loads(run.stdout)
    if {name: found[name] for name in expected} != expected:
        raise RuntimeError(f"{command} gave {found}, not {expected}")
    return run


def accuracy(rows: int, grouping: str, files: int, rule: str = RULE) -> float:
    tables = checks_data.griffin_tables(rows, grouping, files)
    command = [harness.SQLSSJ, "accuracy", *tables, "--rule", rule, "--json"]
    return checked(command, {"total": rows, "miss": rows // 100}, repeats=3).seconds


def diff(tables: Sequence[Path], rows: int, *options: str, repeats: int = 2) -> harness.Process:
    command = [harness.SQLSSJ, "diff", *tables, "--key", "id", "--json", *options]
    return checked(command, checks_data.diff_counts(rows), repeats)


def griffin() -> None:
    def rows() -> Iterator[list[object]]:
        for count in (100_000, 1_000_000):
            for files in (8, 100):
                seconds = [accuracy(count, each, files) for each in checks_data.GROUPINGS]
                yield [count, files, *seconds, seconds[-1] / seconds[0], "at most 2"]

    groupings = [f"{each} (s)" for each in checks_data.GROUPINGS]
    columns = ["rows", "files", *groupings, "exponential / unique", "target"]
    harness.table(f"Griffin's experiment: `{RULE}`", columns, rows())


def shapes() -> None:
    rows = (
        [f"`{rule}`", *(accuracy(n, "exponential", 8, rule) for n in (100_000, 1_000_000))]
        for rule in SHAPES
    )
    harness.table("Other rules on exponential groups", ["rule", "100K (s)", "1M (s)"], rows)


def peers() -> None:
    tables = checks_data.diff_tables(DIFF_ROWS, 10, "parquet")

    def rows() -> Iterator[list[object]]:
        ours = diff(tables, DIFF_ROWS, repeats=3)
        yield ["sqlssj", ours.seconds, ours.peak_mb, "", "", ""]
        capped = diff(tables, DIFF_ROWS, "--memory", "500MB")
        yield ["sqlssj --memory 500MB", capped.seconds, capped.peak_mb, "", "", "finishes"]
        for name, times in (("diffly", 2), ("datacompy", 3)):
            command = [harness.peer_python(name, name), "-c", PEERS[name], *tables]
            peer = checked(command, checks_data.diff_counts(DIFF_ROWS), repeats=2)
            ratios = peer.seconds / ours.seconds, peer.peak_mb / ours.peak_mb
            yield [name, peer.seconds, peer.peak_mb, *ratios, f"{times}x the time, 3x the memory"]

    columns = ["tool", "seconds", "peak MB", "time / ours", "memory / ours", "target"]
    harness.table("Keyed diff of 5M x 10 Parquet", columns, rows())


def formats() -> None:
    def rows() -> Iterator[list[object]]:
        for count, width, extension in (
            (DIFF_ROWS, 10, "orc"),
            (DIFF_ROWS, 10, "csv"),
            (250_000, 200, "parquet"),
        ):
            run = diff(checks_data.diff_tables(count, width, extension), count, repeats=1)
            yield [extension, count, width, run.seconds, run.peak_mb]
        script = PEERS["diffly"].replace("scan_parquet", "scan_csv")
        tables = checks_data.diff_tables(DIFF_ROWS, 10, "csv")
        command = [harness.peer_python("diffly", "diffly"), "-c", script, *tables]
        peer = checked(command, checks_data.diff_counts(DIFF_ROWS), repeats=1)
        yield ["csv, by diffly", DIFF_ROWS, 10, peer.seconds, peer.peak_mb]

    columns = ["format", "rows", "columns", "seconds", "peak MB"]
    harness.table("Keyed diff of other tables", columns, rows())


if __name__ == "__main__":
    sections = {each.__name__: each for each in (griffin, shapes, peers, formats)}
    for name in sys.argv[1:] or sections:
        sections[name]()
