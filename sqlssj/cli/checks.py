"""`sqlssj accuracy`, `diff` and `griffin`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import sqlssj
from sqlssj.cli.options import Common, assignments, new_app, with_common
from sqlssj.cli.render import note, printable, show, show_stats, show_table
from sqlssj.errors import UsageError

if TYPE_CHECKING:
    from sqlssj.checks.outcome import Verdict
    from sqlssj.engine.result import Result
    from sqlssj.report import Grid, Page

app = new_app()

SourcePath = Annotated[str, Argument(metavar="SOURCE", help="The original: file, glob or folder.")]
TargetPath = Annotated[str, Argument(metavar="TARGET", help="The copy.")]
Ignore = Annotated[list[str] | None, Option(metavar="COL", help="Leave this column out.")]
Rename = Annotated[
    list[str] | None, Option(metavar="SOURCE=TARGET", help="The target's name for a column.")
]
IgnoreCase = Annotated[bool, Option("--ignore-case", help="Compare text in lower case.")]
IgnoreSpaces = Annotated[
    bool, Option("--ignore-spaces", help="Trim text, and count a run of spaces as one.")
]
Timezone = Annotated[str, Option(metavar="ZONE", help="The zone of timestamps that have none.")]
Examples = Annotated[int, Option(metavar="N", help="How many examples to show.")]
MinFraction = Annotated[float, Option(metavar="F", help="Exit with 1 if a smaller share matches.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write the summary as a page.")]


@app.command()
@with_common()
def accuracy(
    source: SourcePath,
    target: TargetPath,
    common: Common,
    rule: Annotated[
        str | None,
        Option(metavar="EXPR", help="SQL over source.COL and target.COL. Default: all are equal."),
    ] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="Give figures for each value of this column.")
    ] = None,
    missed: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the missed rows here, as -o does."),
    ] = None,
    min_fraction: MinFraction = 1.0,
    ignore: Ignore = None,
    rename: Rename = None,
    ignore_case: IgnoreCase = False,
    ignore_spaces: IgnoreSpaces = False,
    timezone: Timezone = "UTC",
    examples: Examples = 5,
    report: Report = None,
) -> None:
    """Measure the share of source rows that have a match in the target."""
    missed = missed or common.output
    _check_outputs([source, target], missed, report)
    outcome = sqlssj.accuracy(
        **common.inputs(source=source, target=target),
        rule=rule,
        by=by,
        min_fraction=min_fraction,
        ignore=ignore,
        rename=assignments(rename, "--rename"),
        ignore_case=ignore_case,
        ignore_spaces=ignore_spaces,
        timezone=timezone,
        examples=examples,
        defer=common.sql,
        **common.run_options(),
    )
    _conclude(outcome, [outcome], common, missed, report)


@app.command()
@with_common()
def diff(
    source: SourcePath,
    target: TargetPath,
    common: Common,
    key: Annotated[
        list[str] | None, Option(metavar="COL", help="What pairs rows. Default: one is found.")
    ] = None,
    tolerance: Annotated[
        list[str] | None,
        Option(metavar="[COL=]X", help="Such as price=0.01, rate=1% or time=5s."),
    ] = None,
    ignore: Ignore = None,
    rename: Rename = None,
    ignore_case: IgnoreCase = False,
    ignore_spaces: IgnoreSpaces = False,
    whole_rows: Annotated[bool, Option("--whole-rows", help="Do not look for a key.")] = False,
    timezone: Timezone = "UTC",
    examples: Examples = 5,
    report: Report = None,
) -> None:
    """Find the rows that are missing, extra or changed. -o writes them."""
    _check_outputs([source, target], common.output, report)
    margins: dict[str, list[str]] = {}
    for item in tolerance or ():
        name, _, margin = item.rpartition("=")
        margins.setdefault(name or "*", []).append(margin)
    outcome = sqlssj.diff(
        **common.inputs(source=source, target=target),
        key=key,
        tolerance={name: " or ".join(each) for name, each in margins.items()},
        ignore=ignore,
        rename=assignments(rename, "--rename"),
        ignore_case=ignore_case,
        ignore_spaces=ignore_spaces,
        whole_rows=whole_rows,
        timezone=timezone,
        examples=examples,
        defer=common.sql,
        **common.run_options(),
    )
    _conclude(outcome, [outcome], common, common.output, report)


@app.command()
@with_common()
def griffin(
    job: Annotated[Path, Argument(metavar="JOB.json", help="An Apache Griffin batch job.")],
    common: Common,
    table: Annotated[
        list[str] | None, Option(metavar="NAME=PATH", help="Read a data source from here.")
    ] = None,
    measure: Annotated[str | None, Option(metavar="NAME", help="Run only this one.")] = None,
    min_fraction: MinFraction = 0.0,
    report: Report = None,
) -> None:
    """Run the accuracy measures of an Apache Griffin job. -o writes Griffin's records."""
    paths = assignments(table, "--table")
    _check_outputs([str(job), *paths.values()], common.output, report)
    outcome = sqlssj.run_griffin(
        job,
        table=common.inputs(**paths),
        measure=measure,
        min_fraction=min_fraction,
        defer=True,
        **common.run_options(),
    )
    if (common.sql or common.output or common.parts) and len(outcome.measures) > 1:
        names = ", ".join(outcome.measures)
        raise UsageError(f"-o and --sql are for one measure. Choose with --measure from: {names}.")
    _conclude(outcome, list(outcome.measures.values()), common, common.output, report)


def _check_outputs(inputs: list[str], rows: Path | None, report: Path | None) -> None:
    """Before the job starts. A check must never replace what it checks."""
    from sqlssj.tables.atomic import check_destination
    from sqlssj.tables.writing import output_format

    if rows:
        output_format(rows)
    for output in filter(None, (rows, report)):
        if check_destination(output) in (Path(each).expanduser().resolve() for each in inputs):
            raise UsageError(f"Cannot write {output}: it is one of the inputs.")


def _conclude(
    verdict: "Verdict",
    results: "list[Result]",
    common: Common,
    rows: Path | None,
    report: Path | None,
) -> None:
    if common.sql:
        return show(results[0], common)
    if rows or common.parts:
        show(results[0], Common(output=rows, parts=common.parts))
    page = verdict.page() if report or not common.json else None
    if page and report:
        page.write(report)
        note(f"Wrote the report to {report}.")
    if common.json:
        print(json.dumps(verdict.to_dict(), indent=2))
    elif page:
        _show_page(page)
    if common.stats:
        sys.stdout.flush()
        for result in results:
            show_stats(result.stats)
    raise Exit(0 if verdict.passed else 1)


def _show_page(page: "Page") -> None:
    from sqlssj.report import Figures, Grid, Text
    from sqlssj.report.page import shown

    print(printable(f"{page.title}: {page.subtitle}"))
    for section in page.sections:
        if section.heading:
            print(f"\n{printable(section.heading)}")
        for block in section.blocks:
            match block:
                case Text(text):
                    print(printable(text))
                case Figures(figures):
                    width = max(len(each.label) for each in figures)
                    for each in figures:
                        print(printable(f"  {each.label:{width}}  {shown(each.value):>12}"))
                case Grid():
                    _show_grid(block)


def _show_grid(grid: "Grid") -> None:
    from sqlssj.report.page import percent, shown

    def cell(column: str, value: object) -> str:
        if value is None:
            return "NULL"
        if column in grid.bars and isinstance(value, float):
            return percent(value)
        text = shown(value)
        return f'"{text}"' if text != text.strip() or text in ("", "NULL") else text

    if grid.caption:
        print(printable(f"({grid.caption})"))
    rows = [list(map(cell, grid.columns, row)) for row in grid.rows]
    show_table(grid.columns, rows, [*grid.numeric, *grid.bars])
