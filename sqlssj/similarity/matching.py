"""From `sets` to `matches`, at one threshold."""

from fractions import Fraction

from sqlssj.engine.run import Run
from sqlssj.engine.steps import Drop
from sqlssj.similarity.measures import Measure
from sqlssj.similarity.sql_files import include


def define_measure(run: Run, measure: Measure, threshold: Fraction, two_sided: bool) -> None:
    run.set(**measure.fraction(threshold), two_sided=two_sided)
    include(run, f"measures/{measure.name}", "bounds")


def find_matches(run: Run) -> None:
    include(run, "prefixes", "plan")
    by_size, words, long_sets, split = run.fetch_row(
        "SELECT getvariable('by_size'), getvariable('bitmap_words'), getvariable('long_sets'), "
        "(SELECT count(DISTINCT token) FROM prefix_counts WHERE token >= getvariable('split_from'))"
    )
    run.stats.plan.update(
        signatures="batches by size" if by_size else f"prefix tokens, {split:,} of them split",
        bitmap=f"{126 * words} bits",
        verification="bitmaps of frequent tokens" if long_sets else "token lists",
    )
    include(run, "bitmaps", "signatures", "candidates")
    run.issue(Drop("signatures"))
    include(run, "verify_short", "verify_long", "overlaps", "matches")
