"""`sqlssj.accuracy`."""

from collections.abc import Mapping
from os import PathLike
from typing import Unpack

from sqlssj.checks.accuracy import terms
from sqlssj.checks.accuracy.binding import bind
from sqlssj.checks.accuracy.misses import find_misses
from sqlssj.checks.accuracy.outcome import Accuracy
from sqlssj.checks.accuracy.terms import SAME, Term
from sqlssj.checks.columns import Names, align, listed, shared_columns, tidying
from sqlssj.checks.operands import Form, column_operands
from sqlssj.checks.outcome import check_examples, check_fraction
from sqlssj.checks.setting import SIDES, open_sides
from sqlssj.engine.options import RunOptions
from sqlssj.engine.run import Run
from sqlssj.errors import UsageError
from sqlssj.tables.inputs import Source
from sqlssj.tables.table import Table
from sqlssj.tables.writing import output_format

_JSON_TYPES = ("BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "VARCHAR")


def accuracy(
    source: Source,
    target: Source,
    *,
    rule: str | None = None,
    by: Names = None,
    missed: str | PathLike[str] | None = None,
    min_fraction: float = 1.0,
    ignore: Names = None,
    rename: Mapping[str, str] | None = None,
    ignore_case: bool = False,
    ignore_spaces: bool = False,
    timezone: str = "UTC",
    examples: int = 5,
    defer: bool = False,
    **options: Unpack[RunOptions],
) -> Accuracy:
    """Finds the share of source rows for which some target row satisfies `rule`.

    `rule` is a DuckDB condition over `source.` and `target.` columns. With none, every source
    column must be equal, except as `ignore`, `rename`, `ignore_case` and `ignore_spaces` say.
    `by` names source columns to give figures for each group of. `missed` is a file for the rows
    with no match. With `defer`, the last step runs only when a figure is first read.
    """
    check_examples(examples)
    check_fraction(min_fraction)
    if rule is not None and (ignore or rename or ignore_case or ignore_spaces):
        raise UsageError(
            "--rule says all that is compared, so it cannot be combined with --ignore, --rename, "
            "--ignore-case or --ignore-spaces."
        )
    if missed is not None:
        output_format(missed)
    with Run(**options) as run:
        tables = {
            side: run.read(each, side) for side, each in zip(SIDES, (source, target), strict=True)
        }
        open_sides(run, *tables.values(), timezone=timezone)
        groups = _groups(run, tables["source"], by)
        if rule is None:
            tidy = tidying(ignore_case, ignore_spaces)
            condition, lacking = _every_column(run, tables, ignore, rename, tidy)
        else:
            condition, lacking = bind(run.con, rule, tables), []
        run.database.allow_any_order()
        misses = find_misses(
            run,
            tables,
            condition,
            [*groups.values()],
            explain=bool(options.get("stats")),
            defer=defer,
        )
        outcome = Accuracy(
            run,
            (tables["source"].label, tables["target"].label),
            misses,
            groups,
            rule=rule,
            missing_columns=lacking,
            min_fraction=min_fraction,
            examples=examples,
        )
        if missed is not None:
            outcome.write(missed)
        return outcome


def _every_column(
    run: Run,
    tables: Mapping[str, Table],
    ignore: Names,
    rename: Mapping[str, str] | None,
    tidy: Form,
) -> tuple[Term, list[str]]:
    """The rule that all shared columns are equal, and the source columns that the target lacks."""
    source, target = tables["source"], tables["target"]
    alignment = align(source, target, ignore, rename)
    equalities = [
        terms.compare(
            SAME,
            terms.formed(each.forms[0], terms.column("source", source, each.source.name)),
            terms.formed(each.forms[1], terms.column("target", target, each.target.name)),
        )
        for each in shared_columns(run.con, source, target, alignment.shared, tidy)
    ]
    return terms.combine("AND", equalities), alignment.only_in_source


def _groups(run: Run, source: Table, by: Names) -> dict[str, Term]:
    """Each column's value as JSON can hold it, however the file spells it."""
    names = [source.column(name) for name in listed(by, source)]
    groups = {}
    for name, operand in column_operands(run.con, source, names).items():
        term = terms.column("source", source, name)
        if operand.reading and not operand.reading.doubt:
            term = terms.formed(operand.value, term, operand.type)
        groups[name] = (
            term if term.type in _JSON_TYPES else terms.formed("{}::VARCHAR".format, term)
        )
    return groups
