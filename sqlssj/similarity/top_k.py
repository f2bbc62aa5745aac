"""Each left record's best matches: rounds at falling thresholds, on the sets that lack some."""

from collections.abc import Iterator
from fractions import Fraction

from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Step
from sqlssj.errors import UsageError
from sqlssj.similarity.collection import Collection, make_sets
from sqlssj.similarity.matching import define_measure, find_matches
from sqlssj.similarity.measures import Measure
from sqlssj.similarity.sql_files import include

MOST_K = 100_000
_RATIOS = tuple(Fraction(percent, 100) for percent in (75, 55, 42, 33, 25, 18, 12, 7, 3))
_OVERLAPS = tuple(map(Fraction, (512, 128, 64, 32, 16, 8, 6, 4, 3, 2)))
FEW_PAIRS = 1_000_000  # comparing so many costs less than a further round


def check_k(k: int) -> None:
    if not isinstance(k, int) or not 1 <= k <= MOST_K:
        raise UsageError(f"--top-k must be a whole number from 1 to {MOST_K:,}, not {k}.")


def find_best_pairs(
    run: Run,
    collection: Collection,
    measure: Measure,
    floor: Fraction,
    k: int,
    records: list[int],
) -> None:
    """Issues `pairs`. `records` has the number of records of each input."""
    run.set(top_k=k, wanted=k + (len(records) == 1), searching=collection.searching)
    gathering, waiting, rounds = collection.gathering, records[0], list[str]()
    for threshold in _thresholds(measure, floor):
        if waiting * records[-1] <= FEW_PAIRS:
            threshold = floor
        define_measure(run, measure, threshold, two_sided=True)
        make_sets(run, gathering)
        find_matches(run)
        run.set(last_round=threshold == floor)
        include(run, "best_matches")
        rounds.append(f"pairs_of_round_{len(rounds) + 1}")
        run.issue(Step(rounds[-1], "FROM settled_pairs", {"settled_pairs": ANYHOW}))
        if threshold == floor:
            break
        waiting = run.fetch_row(
            "SELECT (SELECT coalesce(sum(sets), 0) FROM sizes WHERE side = 0) - count(*) "
            "FROM best_offers"
        )[0]
        if not waiting:
            break
        include(run, "unsettled_sets")
        gathering = gathering if collection.searching else "all_sets"
    run.stats.plan["rounds"] = len(rounds)
    select = "\nUNION ALL\n".join(f"FROM {name}" for name in rounds)
    run.issue(Step("pairs", select, dict.fromkeys(rounds, ANYHOW), view=True))


def _thresholds(measure: Measure, floor: Fraction) -> Iterator[Fraction]:
    yield from (each for each in (_OVERLAPS if measure.counts else _RATIOS) if each > floor)
    yield floor
