"""Splits conditions that must all hold into what groups rows, and what is left to test in a group.

Source rows that have no match yet are the *probes*; the target's rows are the *candidates*.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlssj.checks.accuracy import terms
from sqlssj.checks.accuracy.terms import DIFFERENT, NULL, SAME, Term
from sqlssj.checks.clauses import all_of, select, where


@dataclass(frozen=True)
class Search:
    keys: Sequence[tuple[Term, Term]]  # a source and a target term; NULL equals NULL
    source_filters: Sequence[Term]
    target_filters: Sequence[Term]
    residuals: Sequence[Term]  # each reads both sides
    names: dict[Term, str]  # the column for each term that is computed before rows are paired

    @classmethod
    def of(cls, conditions: Sequence[Term]) -> "Search":
        keys, source_filters, target_filters, residuals = [], [], [], []
        for each in dict.fromkeys(conditions):
            if each.op in (SAME, "=") and (pair := terms.across(each)):
                keys.append(pair)
                if each.op == "=":
                    target_filters.append(terms.compare(DIFFERENT, pair[1], NULL))
            elif each.sides == {"source"}:
                source_filters.append(each)
            elif "source" not in each.sides:
                target_filters.append(each)
            else:
                residuals.append(each)
        needed = [term for pair in keys for term in pair]
        needed += [term for each in residuals for term in terms.inputs(each)]
        names = {
            term: term.sql if term.op == "COLUMN" else f"{_ROLES[str(term.side)]}_{number}"
            for number, term in enumerate(dict.fromkeys(needed), 1)
        }
        return cls(list(dict.fromkeys(keys)), source_filters, target_filters, residuals, names)

    @property
    def key_columns(self) -> list[tuple[str, str]]:
        """As a key, the source's filter keeps a row that fails it from meeting any candidate."""
        pairs = [(self.names[source], self.names[target]) for source, target in self.keys]
        return pairs + [("probe_passes", "candidate_passes")] * bool(self.source_filters)

    def values(self, side: str) -> list[Term]:
        """What the residuals read of one side."""
        found = (term for each in self.residuals for term in terms.inputs(each))
        return [term for term in dict.fromkeys(found) if term.side == side]

    @property
    def test(self) -> list[str]:
        return [terms.rendered(each, self.names) for each in self.residuals]

    def probes(self, table: str, carried: Sequence[str]) -> str:
        passes = all_of(each.sql for each in self.source_filters)
        items = {name: name for name in carried}
        for term, name in self.names.items():
            if term.side == "source" and name not in items:
                guarded = f"CASE WHEN {passes} THEN {term.sql} END"
                items[name] = guarded if self.source_filters else term.sql
        if self.source_filters:
            items["probe_passes"] = f"coalesce({passes}, false)"
        return select(items, f"FROM {table}")

    def candidates(self, table: str) -> str:
        items = {name: term.sql for term, name in self.names.items() if term.side == "target"}
        if self.source_filters or not items:
            items["candidate_passes"] = "true"
        return select(items, f"FROM {table}", where([each.sql for each in self.target_filters]))


_ROLES = {"source": "probe", "target": "candidate"}
