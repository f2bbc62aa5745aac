"""From `sets` to `matches`, at one threshold."""

from fractions import Fraction

from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Drop, Step
from sqlssj.similarity.algorithms import AUTO, Algorithm
from sqlssj.similarity.measures import Measure
from sqlssj.similarity.sql_files import include

CHUNK_SETS = 1000  # from so many sets on, the algorithms that split a list or a cell do


def define_measure(run: Run, measure: Measure, threshold: Fraction, two_sided: bool) -> None:
    run.set(**measure.fraction(threshold), two_sided=two_sided)
    include(run, f"measures/{measure.name}", "bounds", "bitmap_word", "shared_tokens")


def find_matches(run: Run, algorithm: Algorithm = AUTO) -> None:
    find_candidates(run, algorithm)
    run.issue(*map(Drop, ["probes", "postings"] if algorithm.files else ["signatures"]))
    verify(run)


def find_candidates(run: Run, algorithm: Algorithm) -> None:
    include(run, "prefixes")
    if algorithm.files:
        run.stats.plan["signatures"] = f"{algorithm.name} ({algorithm.title})"
        run.set(by_size=False, chunk_sets=CHUNK_SETS)
        include(run, *(f"algorithms/{name}" for name in algorithm.files), "candidates")
        return
    include(run, "plan")
    by_size, words, split = run.fetch_row(
        "SELECT getvariable('by_size'), getvariable('bitmap_words'), split_tokens FROM prefix_plan"
    )
    run.stats.plan.update(
        signatures="batches by size" if by_size else f"prefix tokens, {split:,} of them split",
        bitmap=f"{126 * words} bits",
    )
    include(run, "bitmaps", "signatures", "candidates")


def verify(run: Run) -> None:
    [long_sets] = run.fetch_row("SELECT getvariable('long_sets')")
    run.stats.plan["verification"] = "bitmaps of frequent tokens" if long_sets else "token lists"
    kind = "long" if long_sets else "short"
    include(run, f"verify_{kind}")
    overlaps = f"{kind}_overlaps"
    run.issue(Step("pair_overlaps", f"FROM {overlaps}", {overlaps: ANYHOW}, view=True))
    include(run, "matches")
