"""`sqlssj.run_griffin`."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from sqlssj.checks.accuracy.binding import bind
from sqlssj.checks.accuracy.misses import find_misses
from sqlssj.checks.griffin.connectors import open_source
from sqlssj.checks.griffin.definition import Job, Measure, read_job
from sqlssj.checks.griffin.outcome import GriffinJob, Measured
from sqlssj.checks.outcome import check_fraction
from sqlssj.checks.setting import open_sides
from sqlssj.engine.options import RunOptions
from sqlssj.engine.run import Run
from sqlssj.errors import UsageError, suggestion
from sqlssj.quoting import identifier
from sqlssj.tables.inputs import Source
from sqlssj.tables.table import Table


def run_griffin(
    job: str | PathLike[str],
    *,
    table: Mapping[str, Source] | None = None,
    measure: str | None = None,
    min_fraction: float = 0.0,
    defer: bool = False,
    **options: Unpack[RunOptions],
) -> GriffinJob:
    """Runs the accuracy measures of an Apache Griffin batch job, or just the one named `measure`.

    `table` maps data sources to tables that stand in for them. Griffin gives no verdict, so a job
    passes unless a measure is below `min_fraction`.
    """
    check_fraction(min_fraction)
    path, overrides = Path(job), table or {}
    definition = read_job(path)
    for name in overrides.keys() - definition.sources.keys():
        hint = suggestion(name, definition.sources)
        raise UsageError(f"--table: {path} has no data source {name!r}. {hint}")
    names = [each.name for each in definition.measures]
    if measure is not None and measure not in names:
        raise UsageError(f"{path} has no measure {measure!r}. {suggestion(measure, names)}")
    measured = [
        _measured(definition, each, path.parent, overrides, defer, options)
        for each in definition.measures
        if measure in (None, each.name)
    ]
    return GriffinJob(definition.name, measured, min_fraction)


def _measured(
    job: Job,
    measure: Measure,
    folder: Path,
    overrides: Mapping[str, Source],
    defer: bool,
    options: RunOptions,
) -> Measured:
    with Run(**options) as run:
        names = {"source": measure.source, "target": measure.target}
        tables = {
            side: open_source(run, job.sources[name], folder, overrides.get(name))
            for side, name in names.items()
        }
        # Griffin's own treatment of '' is in the condition.
        tables = {side: replace(each, empty_is_null=False) for side, each in tables.items()}
        open_sides(run, *tables.values())
        condition = bind(run.con, _condition(measure, tables), tables)
        run.database.allow_any_order()
        misses = find_misses(
            run, tables, condition, [], explain=bool(options.get("stats")), defer=defer
        )
        return Measured(run, measure, misses)


def _condition(measure: Measure, tables: Mapping[str, Table]) -> str:
    if measure.rule is not None:
        from sqlssj.checks.griffin.rules import translate

        return translate(measure.rule, {measure.source: "source", measure.target: "target"})
    equalities = []
    for pair in measure.pairs:
        columns = {side: tables[side].column(name) for side, name in zip(tables, pair, strict=True)}
        texts = all(tables[side].columns[name] == "VARCHAR" for side, name in columns.items())
        values = (f"{side}.{identifier(n)}{'::VARCHAR' * texts}" for side, n in columns.items())
        equalities.append(f"NOT ({' <> '.join(values)})")  # unlike =, this never matches NULL
    return " AND ".join(equalities)
