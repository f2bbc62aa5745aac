"""Finds this capability's step files."""

from sqlssj.engine.run import Run


def include(run: Run, *names: str) -> None:
    run.include(*(f"queries/similarity/steps/{name}.sql" for name in names))
