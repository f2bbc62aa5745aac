"""`sqlssj.join`."""

from typing import Unpack

from sqlssj.engine.options import RunOptions
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import Drop
from sqlssj.similarity.matching import define_measure, find_matches
from sqlssj.similarity.measures import Threshold, find_measure
from sqlssj.similarity.output import COUNTING, labelled_pairs
from sqlssj.similarity.records import make_records, make_sets
from sqlssj.similarity.sides import Columns, load_side, open_table
from sqlssj.similarity.sql_files import include
from sqlssj.similarity.tokens import Tokeniser
from sqlssj.tables.inputs import Source


def join(left: Source, right: Source | None = None, *, on: Columns = None, threshold: Threshold, measure: str = "jaccard", tokens: str = "words", **options: Unpack[RunOptions]) -> Result:
    chosen = find_measure(measure)
    with Run(**options) as run:
        side = load_side(run, "left", open_table(run, left, "left", on), on, None, None, None)
        make_records(run, [side], Tokeniser(tokens))
        run.database.allow_any_order()
        make_sets(run, False)
        include(run, "all_sets", "sets")
        run.issue(Drop("distinct_sets"))
        define_measure(run, chosen, chosen.threshold(threshold), False)
        find_matches(run)
        include(run, "pairs")
        return Result(run, *labelled_pairs(side, side, False, None), counting=COUNTING)
