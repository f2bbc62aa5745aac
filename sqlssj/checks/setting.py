"""What every check does first: it makes two tables readable, in the right time zone."""

from sqlssj.engine.run import Run
from sqlssj.engine.steps import Definition
from sqlssj.errors import UsageError, suggestion
from sqlssj.quoting import literal
from sqlssj.tables.table import Table

SIDES = ("source", "target")


def open_sides(run: Run, source: Table, target: Table, *, timezone: str = "UTC") -> None:
    """Steps can then read `source_rows` and `target_rows`."""
    if timezone != "UTC":
        zones = [name for (name,) in run.fetch("SELECT name FROM pg_timezone_names()")]
        if timezone.casefold() not in map(str.casefold, zones):
            raise UsageError(f"Unknown time zone {timezone!r}. {suggestion(timezone, zones)}")
        run.issue(Definition(f"SET SESSION TimeZone = {literal(timezone)};"))
    run.source("source_rows", source)
    run.source("target_rows", target)
    run.flush()
