"""Reads run times, ours or another engine's: a row for each run of a query on a layout."""

from dataclasses import replace

import polars as pl

from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import Step
from sqlssj.errors import InputError
from sqlssj.quoting import identifier, literal
from sqlssj.tables.inputs import Source
from sqlssj.tables.table import Table
from sqlssj.tables.types import typed

DIMENSIONS = ("schema", "partition", "format")
# What one query costs on one layout. The last two cost time only on several workers.
COSTS = ("joins", "files", "rows_scanned", "bytes_scanned", "intermediate_rows", "skew",
         "shuffle_bytes")  # fmt: skip
# The columns that `rdf bench` writes, in order.
COLUMNS: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["dataset", *DIMENSIONS, "query"], pl.String),
    "run": pl.Int64,
    "seconds": pl.Float64,
    "status": pl.String,
    "rows": pl.Int64,
    "answer": pl.String,
    **{name: pl.Float64 if name == "skew" else pl.Int64 for name in COSTS},
    "triples": pl.Int64,
    "store_bytes": pl.Int64,
    "build_seconds": pl.Float64,
    "time_limit": pl.Float64,
    **dict.fromkeys(["message", "data", "setup"], pl.String),
    "version": pl.Int64,
}
VERSION = 1
LAYOUT = pl.concat_str(DIMENSIONS, separator="-").alias("layout")

_NAMES = (*DIMENSIONS, "query")
_NO_VALUE = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "timeout", "error"]


def read_timings(source: Source, to_extend: bool = False) -> pl.DataFrame:
    """The rows with all of `COLUMNS`; those that the table lacks are null.

    A table `to_extend` will be written again, so it must have just those columns.
    """
    with Run() as run:
        table = run.read(source, "timings")
        if to_extend and table.columns.keys() != COLUMNS.keys():
            raise InputError(
                f"{table.label} exists, and its columns are not those of `rdf bench`. "
                "Name another file, or add --replace."
            )
        for name in (*_NAMES, "seconds"):
            table.column(name)
        select = _standard(run, table).select
        with Result(run, Step("timings", select)) as result:
            found = result.pl()
    rows = found.select(
        _converted(found[name], kind, table.label)
        if name in found
        else pl.lit(None, kind).alias(name)
        for name, kind in COLUMNS.items()
    ).filter(pl.any_horizontal(pl.all().is_not_null()))
    if (rows["version"] > VERSION).any():
        raise InputError(f"{table.label} was written by a later release. Upgrade sqlssj.")
    for name in _NAMES:
        if rows[name].has_nulls():
            raise InputError(f"{table.label}: a row has no {name}. Fill it in or remove the row.")
    if (rows["seconds"] <= 0).any():
        raise InputError(
            f"{table.label}: seconds must be above 0, but one row has {rows['seconds'].min()!r}. "
            "Leave the cell empty for a run that did not finish."
        )
    return rows.with_columns(
        pl.col(*DIMENSIONS, "status").str.to_lowercase(), pl.col("dataset").fill_null("data")
    )


def with_disputes(rows: pl.DataFrame) -> pl.DataFrame:
    """Sets the status `wrong` on each answer but one that more layouts give than any other."""
    question = ["dataset", "query"]
    votes = rows.drop_nulls("answer").group_by(*question, "answer").agg(votes=LAYOUT.n_unique())
    leads = pl.col("votes").rank("max", descending=True).over(question) == 1
    wrong = votes.filter(~leads).select(*question, "answer", verdict=pl.lit("wrong"))
    judged = rows.join(wrong, on=[*question, "answer"], how="left", maintain_order="left")
    return judged.with_columns(status=pl.coalesce("verdict", "status")).drop("verdict")


def _standard(run: Run, table: Table) -> Table:
    """The known columns under their own names, trimmed, and typed if they should be numbers."""
    columns = {}
    for name, kind in COLUMNS.items():
        if found := table.find(name):
            text = f"trim({identifier(found)}::VARCHAR)"
            blanks = literal([""] if kind is pl.String else _NO_VALUE)
            columns[name] = f"CASE WHEN lower({text}) NOT IN {blanks} THEN {text} END"
    numbers = {
        name
        for name in columns
        if COLUMNS[name] is not pl.String and table.columns[table.column(name)] == "VARCHAR"
    }
    return typed(run.con, replace(table.project(columns, run.con), untyped=frozenset(numbers)))


def _converted(column: pl.Series, kind: type[pl.DataType], label: str) -> pl.Series:
    if kind is pl.String:
        return column.cast(kind)
    numbers = column.cast(pl.String).cast(pl.Float64, strict=False).cast(kind, strict=False)
    if len(bad := column.filter(numbers.is_null() & column.is_not_null())):
        raise InputError(f"{label}: {bad[0]!r} in column {column.name!r} is not a number.")
    return numbers
