"""Pieces of SQL that the checks' steps share, laid out for a person to read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, Step


def select(items: Iterable[str] | Mapping[str, str], *clauses: str) -> str:
    """A query of these items, or of these expressions under their names."""
    if isinstance(items, Mapping):
        items = [sql if sql == name else f"{sql} AS {name}" for name, sql in items.items()]
    return "\n".join(["SELECT\n    " + ",\n    ".join(items), *filter(None, clauses)])


def all_of(conditions: Iterable[str]) -> str:
    return "\n    AND ".join(conditions) or "true"


def where(conditions: Sequence[str]) -> str:
    return f"WHERE {all_of(conditions)}" if conditions else ""


def same_keys(keys: Iterable[str], left: str = "source", right: str = "target") -> list[str]:
    """Join conditions under which NULL is a key like any other."""
    return [f"{left}.{key} IS NOT DISTINCT FROM {right}.{key}" for key in keys]


def counted(run: Run, table: str, keys: Sequence[str]) -> tuple[str, str]:
    """A table to group by `keys`, and the aggregate that counts the rows of `table` in it.

    Where grouping means a shuffle, each task first counts its own rows.
    """
    if not run.distributed:
        return table, "count(*)"
    partial = select([*keys, "count(*) AS copies"], f"FROM {table}", "GROUP BY ALL")
    run.issue(Step(f"{table}_counted", partial, {table: ANYHOW}, "Counts before the shuffle."))
    return f"{table}_counted", "sum(copies)::BIGINT"


def fetch(run: Run, *steps: Step) -> list[tuple[Any, ...]]:
    """The few rows of the last of `steps`, which are no part of the run's script."""
    return run.evaluate(steps, lambda sql: run.con.execute(sql).fetchall(), len)
