"""Measures what a query reads and joins."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlssj.sparql import outputs
from sqlssj.sparql.query import Solutions
from sqlssj.store.catalog import Partition
from sqlssj.store.columns import read_as_ids
from sqlssj.store.execution import Execution, is_read_once


class Cost(NamedTuple):
    """The scans are of the files that partition pruning leaves, which `partitions` lists."""

    joins: int
    files: int
    rows_scanned: int
    bytes_scanned: int
    intermediate_rows: int
    partitions: tuple[Partition, ...]


def measure(execution: Execution, solutions: Solutions) -> Cost:
    snapshot, con, as_ids = execution.snapshot, execution.run.con, read_as_ids(solutions)

    def items(row: outputs.Row) -> dict[str, str]:
        return {
            f"{'id' if v in as_ids else 'text'}{n}": x.sql if v in as_ids else x.text
            for n, (v, x) in enumerate(row.items())
        }

    def profile(select: str) -> Any:
        explain = (
            f"EXPLAIN (ANALYZE, FORMAT json) CREATE OR REPLACE TEMP TABLE measured AS {select}"
        )
        return json.loads(con.execute(explain).fetchall()[0][1])

    execution.keep_private()
    steps = outputs.ending(solutions, items, as_ids)
    operators = _operators(execution.evaluate(steps, profile, lambda _: None).get("operator", []))
    joins = [each for each in operators if "JOIN" in each["type"] or "PRODUCT" in each["type"]]

    selector, reads = snapshot.selector, execution.selections(steps)
    for name, readers in reads.items():
        reads[name] = 1 if is_read_once(snapshot.catalog.layout.format, readers) else readers
    if constants := [each for each in solutions.plan.constants if not snapshot.catalog_id(each)]:
        reads[selector.places_of(constants)] += 1
    selections = [selector.selections[name] for name in reads.elements()]
    if as_ids:
        ids = "SELECT unnest([*COLUMNS('^id')]) AS id FROM measured"
        numbers = f"SELECT DISTINCT (id - 1) // {selector.terms_per_file} FROM ({ids}) WHERE id > 0"
        selections.append(selector.term_files(n for (n,) in con.execute(numbers).fetchall()))
    con.execute("DROP TABLE measured")

    parts = [part for each in selections for part in each.partitions]
    return Cost(
        joins=len(joins),
        files=len(set(parts)),
        rows_scanned=sum(part.rows for part in parts),
        bytes_scanned=sum(part.bytes for part in parts),
        intermediate_rows=sum(each["intermediate_rows"] for each in joins),
        partitions=tuple(dict.fromkeys(parts)),
    )


def _operators(siblings: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for operator in siblings:
        yield operator
        yield from _operators(operator.get("children", []))
