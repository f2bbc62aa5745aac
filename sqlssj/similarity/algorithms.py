"""The ways to find candidates. Each named one is a step file in `steps/algorithms/`."""

from dataclasses import dataclass

from sqlssj.errors import UsageError, suggestion
from sqlssj.similarity.measures import MEASURES, Measure

_BOUNDED_DIFFERENCE = ("jaccard", "cosine", "dice")


@dataclass(frozen=True)
class Algorithm:
    name: str
    title: str
    files: tuple[str, ...] = ()
    measures: tuple[str, ...] = tuple(MEASURES)
    because: str = ""  # why it serves no other measure

    def refusal(self, measure: Measure, weighted: bool = False, top_k: bool = False) -> str | None:
        """Why this cannot serve a join, if it cannot."""
        if measure.name not in self.measures:
            return f"{self.name} cannot serve {measure.name}: {self.because}"
        if self.files and (weighted or top_k):
            return f"{self.name} cannot serve {'--weights' if weighted else '--top-k'}"
        return None


_PARTS = "it needs a bound on how many tokens two matching sets differ in"
_METRIC = "it needs a metric, which only the Jaccard distance is"
AUTO = Algorithm("auto", "planned from the data")
ALGORITHMS = {
    each.name: each
    for each in (
        AUTO,
        Algorithm("vj", "Vernica's join", ("vj",)),
        Algorithm("gj", "MRGroupJoin", ("size_pairs", "gj", "by_key"), _BOUNDED_DIFFERENCE, _PARTS),
        Algorithm("fs", "FS-Join", ("fs", "summed")),
        Algorithm("mg", "MGJoin", ("mg",)),
        Algorithm("mj", "MassJoin", ("size_pairs", "mj", "by_key"), _BOUNDED_DIFFERENCE, _PARTS),
        Algorithm("ff", "FullFiltering", ("ff", "counted", "summed")),
        Algorithm("vs", "V-SMART", ("vs", "counted", "summed")),
        Algorithm("cj", "ClusterJoin", ("pivots", "cj", "within_cells"), ("jaccard",), _METRIC),
        Algorithm("mr", "MRSimJoin", ("pivots", "mr", "within_cells"), ("jaccard",), _METRIC),
        Algorithm("s2", "SSJ-2R", ("s2",)),
        Algorithm("rf", "extended prefix, after RF-SetJoin", ("rf",)),
    )
}


def find_algorithm(
    name: str, measure: Measure, weighted: bool = False, top_k: bool = False
) -> Algorithm:
    if name.lower() not in ALGORITHMS:
        raise UsageError(f"Unknown algorithm {name!r}. {suggestion(name, ALGORITHMS)}")
    algorithm = ALGORITHMS[name.lower()]
    if refusal := algorithm.refusal(measure, weighted, top_k):
        raise UsageError(f"The algorithm {refusal}. Use --algorithm auto.")
    return algorithm
