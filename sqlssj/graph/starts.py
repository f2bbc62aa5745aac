"""Finds the numbers of the vertices that a user names."""

import logging
from collections.abc import Iterable

import numpy as np
import pyarrow

from sqlssj.errors import InputError, UsageError
from sqlssj.graph.edges import id_type, trimmed, with_header_as_row
from sqlssj.graph.job import Job
from sqlssj.graph.settings import Array
from sqlssj.quoting import identifier
from sqlssj.tables.inputs import Source

log = logging.getLogger("sqlssj")


def chosen_vertices(job: Job, role: str, values: object, table: Source | None) -> Array | None:
    """The numbers of one id or a list of them, in order, or of a table's ids, sorted.

    `role` is the option for the values; that for the table is its plural. None if neither is given.
    """
    if values is not None and table is not None:
        raise UsageError(f"Give --{role} or --{role}s, not both.")
    if values is not None:
        return _of_values(job, role, values)
    return None if table is None else np.sort(_of_table(job, role, table))


def _of_values(job: Job, role: str, values: object) -> Array:
    many = isinstance(values, Iterable) and not isinstance(values, str | bytes | dict)
    listed = list(values) if many else [values]  # type: ignore[call-overload]
    try:
        ids = pyarrow.array(listed)
    except (pyarrow.ArrowException, OverflowError):
        ids = pyarrow.array(map(str, listed))
    given = job.read(pyarrow.table({"id": ids, "row": np.arange(1, len(ids) + 1)}), role)
    return _numbers(job, role, given.select, None)


def _of_table(job: Job, role: str, source: Source) -> Array:
    table = job.read(source, f"{role}s")
    name = next(iter(table.columns))
    if whole := with_header_as_row(job, table, [name]):
        return _of_table(job, role, whole)
    if len(table.columns) > 1:
        log.warning("%s: the %s vertices are in its first column, %r.", table.label, role, name)
    value = trimmed(identifier(name)) if name in table.untyped else identifier(name)
    select = f"SELECT {value} AS id, row_number() OVER () AS row FROM ({table.select}\n)"
    return _numbers(job, role, select, table.label)


def _numbers(job: Job, role: str, select: str, label: str | None) -> Array:
    kind = id_type(job)
    match = f"vertices.id = TRY_CAST(given.id AS {kind})"
    if kind.endswith(("INT", "INTEGER")):  # the cast would round 1.6 to vertex 2
        match += " AND vertices.id::DOUBLE = TRY_CAST(given.id AS DOUBLE)"
    joined = f"FROM ({select}\n) AS given LEFT JOIN vertices ON {match}"
    query = f"SELECT coalesce(vertex, -1) AS vertex {joined} ORDER BY row"
    numbers: Array = job.con.sql(query).fetchnumpy()["vertex"]
    if not len(numbers):
        raise InputError(f"{label or f'--{role}'} names no vertex.")
    if unknown := np.count_nonzero(numbers < 0):
        row, value = job.fetch_row(
            f"SELECT row, given.id::VARCHAR {joined} WHERE vertex IS NULL ORDER BY row LIMIT 1"
        )
        place = f"{label}, data row {row}: the" if label else "The"
        shown = "NULL" if value is None else repr(value)
        others = f" Nor are {unknown - 1:,} more." if unknown > 1 else ""
        raise InputError(f"{place} {role} vertex {shown} is not in the graph.{others}")
    job.resources = job.resources.less(numbers.nbytes, f"The {role} vertices")
    return np.require(numbers, np.int32, ["C", "W"])
