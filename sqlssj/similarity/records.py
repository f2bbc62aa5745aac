"""Turns the rows of sides into `records(side, record, tokens)`."""

import logging
import re
from collections.abc import Sequence

from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Step
from sqlssj.similarity.sides import Side
from sqlssj.similarity.sql_files import include
from sqlssj.similarity.tokens import Tokeniser, is_list

log = logging.getLogger("sqlssj")

_FRACTIONAL = re.compile(r"DECIMAL.*|DOUBLE|FLOAT")


def make_records(
    run: Run, sides: Sequence[Side], tokeniser: Tokeniser, *, as_text: bool, distinct: bool
) -> None:
    """Lists of one type keep it, unless `as_text`. Repeated tokens stay, unless `distinct`."""
    run.set(keep_case=tokeniser.keep_case, fold_accents=tokeniser.fold_accents)
    include(run, "tokens")
    kinds = {side.types[column] for side in sides for column in side.on.values()}
    as_text |= len(kinds) > 1 or not all(map(is_list, kinds)) or bool(sides[0].block)

    def select(side: Side) -> str:
        columns = {own: side.types[own] for own in side.on.values()}
        tokens = tokeniser.pooled(columns, as_text)
        tokens = f"list_distinct({tokens})" if distinct else tokens
        tokens = f"within_block({tokens}, block)" if side.block else tokens
        cleaned = tokeniser.cleaned(columns) + f", {_block(side)} AS block" * bool(side.block)
        number = int(side.name == "right")
        return (
            f"SELECT {number}::TINYINT AS side, {'-' * number}record AS record, "
            f"{tokens} AS tokens\n"
            f"FROM (SELECT {cleaned} FROM {side.rows})"
        )

    about = "A record is its row number, negative in the right table."
    needs = {side.rows: ANYHOW for side in sides}
    run.issue(Step("records", "\nUNION ALL\n".join(map(select, sides)), needs, about))
    _report_empty(run, {side.name: side for side in sides})


def _report_empty(run: Run, sides: dict[str, Side]) -> None:
    select = (
        "SELECT side, count(*) AS n FROM records WHERE coalesce(len(tokens), 0) = 0 GROUP BY side"
    )
    run.issue(Step("empty_counts", select, {"records": ANYHOW}, view=True))
    for number, empty in run.fetch("SELECT side, sum(n) FROM empty_counts GROUP BY ALL ORDER BY 1"):
        side = sides["right" if number else "left"]
        what = "no tokens or no block" if side.block else "no tokens"
        log.warning(
            "%s: %s of %s records %s empty (%s) and cannot match.",
            side.label, f"{empty:,}", f"{side.records:,}", "is" if empty == 1 else "are", what,
        )  # fmt: skip


def _block(side: Side) -> str:
    # 1999 and 1999.0 are one block.
    texts = (
        rf"regexp_replace({name}::VARCHAR, '\.0+$|(\.\d*?)0+$', '\1')"
        if _FRACTIONAL.fullmatch(side.types[name])
        else f"nullif({name}::VARCHAR, '')"
        for name in side.block.values()
    )
    return f"hex({' || chr(0) || '.join(texts)})"
