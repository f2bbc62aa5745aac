"""Turns the rows of one or two sides into `records`, and those into `distinct_sets`."""

import logging
import re
from collections.abc import Sequence

from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Drop, Step
from sqlssj.similarity.sides import Side
from sqlssj.similarity.sql_files import include
from sqlssj.similarity.tokens import Tokeniser, is_list

log = logging.getLogger("sqlssj")

_FRACTIONAL = re.compile(r"DECIMAL.*|DOUBLE|FLOAT")


def make_records(run: Run, sides: Sequence[Side], tokeniser: Tokeniser) -> int:
    """Issues `records(side, record, tokens)`, and gives their number."""
    run.set(keep_case=tokeniser.keep_case, fold_accents=tokeniser.fold_accents)
    include(run, "tokens")
    kinds = {kind for side in sides for kind in side.on.values()}
    as_text = len(kinds) > 1 or not all(map(is_list, kinds)) or any(side.block for side in sides)
    selects = [
        f"SELECT {number}::TINYINT AS side, {'-' * number}record AS record, "
        f"{_blocked(tokeniser.select(side.on, as_text), side)} AS tokens\nFROM {side.rows}"
        for number, side in enumerate(sides)
    ]
    about = "A record is its row number, negative in the right table."
    needs = {side.rows: ANYHOW for side in sides}
    run.issue(Step("records", "\nUNION ALL\n".join(selects), needs, about))
    counts = run.fetch(
        "SELECT side, count(*), count_if(coalesce(len(tokens), 0) = 0) FROM records GROUP BY side"
    )
    for number, records, empty in sorted(counts):
        if empty:
            side = sides[number]
            what = "no tokens or no block" if side.block else "no tokens"
            log.warning(
                "%s: %s of %s records %s empty (%s) and cannot match.",
                side.label, f"{empty:,}", f"{records:,}", "is" if empty == 1 else "are", what,
            )  # fmt: skip
    return sum(records for _, records, _ in counts)


def make_sets(run: Run, two_tables: bool, rank_all: bool = False) -> None:
    """Issues `vocabulary` and `distinct_sets`. With `rank_all`, no token is private."""
    run.set(two_tables=two_tables, least_uses=1 if rank_all else 2)
    include(run, "unweighted", "vocabulary", "ranked_records", "distinct_sets")
    run.issue(Drop("records"))


def _blocked(tokens: str, side: Side) -> str:
    if not side.block:
        return tokens
    # 1999 and 1999.0 are one block.
    texts = (
        rf"regexp_replace({name}::VARCHAR, '\.0+$|(\.\d*?)0+$', '\1')"
        if _FRACTIONAL.fullmatch(kind)
        else f"nullif({name}::VARCHAR, '')"
        for name, kind in side.block.items()
    )
    return f"within_block({tokens}, {' || chr(0) || '.join(texts)})"
