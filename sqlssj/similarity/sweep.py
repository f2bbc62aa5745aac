"""The number of pairs at each of a range of thresholds, from one join at the lowest."""

from fractions import Fraction

from sqlssj.engine.run import Run
from sqlssj.engine.steps import WHOLE, Step
from sqlssj.similarity.measures import Measure
from sqlssj.similarity.sql_files import include

_STEPS = 20


def lowest_by_default(measure: Measure) -> Fraction:
    return Fraction(2) if measure.counts else Fraction(1, 2)


def sweep_step(run: Run, measure: Measure, lowest: Fraction) -> Step:
    """Gives `threshold, pairs`, from `matches` at `lowest`."""
    if measure.counts:
        thresholds = [lowest + n for n in range(_STEPS)]
    else:
        grid = (Fraction(n, _STEPS) for n in range(_STEPS + 1))
        thresholds = [lowest, *(each for each in grid if each > lowest)]
    shown = int if measure.counts else float
    run.set(sweep=[{"threshold": shown(each), **measure.fraction(each)} for each in thresholds])
    include(run, "sweep")
    return Step("result", "FROM sweep ORDER BY threshold", {"sweep": WHOLE})
