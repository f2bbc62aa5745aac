"""Fingerprints of answers, which are equal on all layouts unless one of them is wrong."""

from typing import Literal

import polars as pl

from sqlssj.engine.database import Database
from sqlssj.sparql import algebra
from sqlssj.sparql.algebra import Call, Extend, Group, Query, Select

Fixed = Literal["rows", "count", "nothing"]
FLOAT_DIGITS = {"double": 9, "float": 4}  # a sum's last digits depend on the order of its terms

_UNREPEATABLE = algebra.VOLATILE | {"now"}
_ORDER_BOUND = ("sample", "group_concat")


def fixed_part(query: Query) -> Fixed:
    """What SPARQL fixes of the answer. LIMIT without a full order, for one, may keep any rows."""
    root = query.select
    inner = list(algebra.descendants(root.pattern))
    expressions = [each for pattern in inner for each in algebra.expressions(pattern)]
    calls = {each.name for each in algebra.subexpressions(*expressions) if isinstance(each, Call)}
    aggregates = {a.name for each in inner if isinstance(each, Group) for _, a in each.aggregates}
    if calls & _UNREPEATABLE or any(isinstance(e, Select) and _cuts_anywhere(e) for e in inner):
        return "nothing"
    if aggregates.intersection(_ORDER_BOUND):
        return "count" if query.form == "SELECT" and _only_prints_groups(root) else "nothing"
    if query.form != "ASK" and _cuts_anywhere(root):
        return "count" if query.form == "SELECT" else "nothing"
    return "rows"


def fingerprint(answer: pl.DataFrame, fixed: Fixed) -> str | None:
    """Of terms in N-Triples syntax, whatever the order of the rows and the blank nodes' labels."""
    if fixed == "nothing":
        return None
    if fixed == "count" or answer.is_empty():
        return f"n{len(answer)}"
    terms = [_canonical(each).fill_null("") for each in answer.get_columns()]
    lines = pl.select(line=pl.concat_str(terms, separator="\t"))
    database = Database()
    database.con.register("lines", lines.to_arrow())
    [(total,)] = database.con.execute(
        "SELECT sum((md5_number(line) >> 64)::UBIGINT) FROM lines"
    ).fetchall()
    database.close()
    return f"h{total % 2**64:016x}"


def _cuts_anywhere(select: Select) -> bool:
    sliced = select.limit is not None or select.offset > 0
    return sliced and not {variable for variable, _ in select.order} >= set(select.variables)


def _only_prints_groups(select: Select) -> bool:
    """Whether each group of the one aggregation is a row, whatever its aggregates come to."""
    pattern = select.pattern
    while isinstance(pattern, Extend):
        pattern = pattern.pattern
    groups = sum(isinstance(each, Group) for each in algebra.descendants(pattern))
    return isinstance(pattern, Group) and groups == 1 and not select.distinct


def _canonical(column: pl.Series) -> pl.Expr:
    """A blank node stands for the number of times that it occurs, and a float is rounded."""
    column = column.cast(pl.String)
    terms = value = pl.lit(column)
    if column.str.starts_with("_:").any():
        occurrences = column.to_frame("term").select(pl.len().over("term")).to_series()
        value = (
            pl.when(terms.str.starts_with("_:"))
            .then(pl.format("_:{}", occurrences))
            .otherwise(value)
        )
    for kind, digits in FLOAT_DIGITS.items():
        if column.str.ends_with(ending := f'"^^<http://www.w3.org/2001/XMLSchema#{kind}>').any():
            number = terms.str.strip_suffix(ending).str.slice(1).cast(pl.Float64, strict=False)
            rounded = pl.format(f"{kind} {{}}", number.round_sig_figs(digits))
            value = pl.coalesce(pl.when(terms.str.ends_with(ending)).then(rounded), value)
    return value
