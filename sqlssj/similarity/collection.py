"""From opened inputs to `sets`: the work that no threshold bears on."""

from dataclasses import dataclass

from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Drop, Step
from sqlssj.errors import UsageError
from sqlssj.similarity.inputs import Inputs
from sqlssj.similarity.measures import Measure
from sqlssj.similarity.records import make_records
from sqlssj.similarity.sql_files import include

# Up to so many records against a far larger prepared collection, a search beats a join.
_MOST_SOUGHT = 2_000
_LEAST_RATIO = 20


@dataclass(frozen=True)
class Collection:
    """`distinct_sets` has been issued; step file `gathering` makes `sets_to_join` from it."""

    gathering: str
    two_sided: bool

    @property
    def searching(self) -> bool:
        """Whether `sets_to_join` depends on the threshold, which must then be defined first."""
        return self.gathering == "searched_sets"


def is_weighted(weights: str | None, measure: Measure) -> bool:
    if weights is not None and weights.lower() not in ("idf", "none"):
        raise UsageError(f"--weights takes idf or none, not {weights!r}.")
    weighted = (weights or "").lower() == "idf"
    if weighted and measure.counts:
        raise UsageError("Overlap counts tokens, so it takes no --weights. Use a ratio: jaccard.")
    return weighted


def collect(
    run: Run,
    inputs: Inputs,
    measure: Measure,
    *,
    weighted: bool = False,
    each_left: bool = False,
    may_search: bool = True,
) -> Collection:
    """With `each_left`, every left record looks for matches of its own, even in a self-join."""
    two_sided = inputs.two_tables or each_left or measure.directed
    gathering = "mirrored_sets" if two_sided and not inputs.two_tables else "all_sets"
    run.set(two_tables=inputs.two_tables)
    if weighted or not inputs.stored:  # weights come from both sides, so no stored order serves
        rank_records(run, inputs, weight_power=measure.power * weighted)
        return Collection(gathering, two_sided)
    # The larger collection's order serves both sides.
    stored = max(inputs.stored, key=lambda each: each.side.records)
    others = [side for side in inputs.sides if side.name != stored.side.name]
    include(run, "unweighted")
    stored.load_sets(run)
    if not others:
        select = "SELECT side, size, tokens, records FROM stored_sets"
        run.issue(Step("distinct_sets", select, {"stored_sets": ANYHOW}))
        return Collection(gathering, two_sided)
    make_records(run, others, inputs.tokeniser, as_text=True, distinct=True)
    stored.load(run, "vocabulary", "vocabulary")
    _make_distinct_sets(run)
    few = others[0].records <= min(_MOST_SOUGHT, stored.side.records // _LEAST_RATIO)
    if few and may_search and not (each_left and stored.side.name == "left"):
        return Collection("searched_sets", two_sided)
    return Collection("with_stored_sets", two_sided)


def rank_records(run: Run, inputs: Inputs, weight_power: int = 0, to_store: bool = False) -> None:
    """Issues `vocabulary` and `distinct_sets`. What is stored ranks every token, as text."""
    make_records(run, inputs.sides, inputs.tokeniser, as_text=to_store, distinct=weight_power > 0)
    include(run, "token_counts")
    if weight_power:
        run.set(power=weight_power, blocked=bool(inputs.sides[0].block))
        include(run, "weighted")
    else:
        run.set(least_uses=1 if to_store else 2)
        include(run, "unweighted", "vocabulary")
    _make_distinct_sets(run)


def make_sets(run: Run, gathering: str) -> None:
    if gathering == "searched_sets":
        include(run, "stored_bitmaps")
    include(run, gathering, "sets")


def _make_distinct_sets(run: Run) -> None:
    run.database.allow_any_order()  # the rows have their numbers by now
    include(run, "ranked_records", "distinct_sets")
    run.issue(Drop("records"))
