"""Divides the files that a query reads among tasks."""

import glob
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb

from sqlssj.engine.cluster.stages import Columns, padded
from sqlssj.quoting import identifier, literal
from sqlssj.tables.table import describe

PIECE_BYTES = 64 * 10**6  # of a file, which is several times as much once decoded
LEAST_PIECE_ROWS = 1000

_READERS = (b"read_parquet", b"read_csv", b"read_json", b"read_ndjson")
_ROW_BY_ROW = ("PROJECTION", "FILTER", "UNNEST", "UNION", "EMPTY_RESULT")


@dataclass(frozen=True)
class Scan:
    """A call of a file reader."""

    start: int  # in the query's bytes
    end: int
    reader: str
    options: str
    columns: Columns
    files: list[str]
    sizes: list[int]
    rows: list[int] | None  # of each file, if a range of its rows can be read

    @property
    def bytes(self) -> int:
        return sum(self.sizes)

    @property
    def nothing(self) -> str:
        return f"SELECT {padded(self.columns)} WHERE false"

    def pieces(self, workers: int) -> list[str]:
        """Queries that give the rows in their order, a like share each."""
        sizes = self.rows or self.sizes
        total = sum(sizes)
        count = workers * math.ceil(self.bytes / PIECE_BYTES / workers)
        count = max(1, min(count, total // LEAST_PIECE_ROWS if self.rows else len(self.files)))
        parts: list[list[str]] = [[] for _ in range(count)]
        before, bounds = 0, equal_bounds(total, count)
        for file, size in zip(self.files, sizes, strict=True):
            read = f"FROM {self.reader}({literal([glob.escape(file)])}{self.options})"
            first = min(before * count // max(total, 1), count - 1)
            if not self.rows:
                parts[first].append(read)
            elif size:
                for piece in range(first, (before + size - 1) * count // total + 1):
                    low, high = bounds[piece] - before, bounds[piece + 1] - before - 1
                    parts[piece].append(f"{read} WHERE file_row_number BETWEEN {low} AND {high}")
            before += size
        return [self._conformed(reads) for reads in parts if reads] or [self.nothing]

    def _conformed(self, reads: list[str]) -> str:
        """One file may lack columns that others have, or hold them in a narrower type."""
        union = " UNION ALL BY NAME ".join(f"({each})" for each in [self.nothing, *reads])
        casts = (f"{identifier(n)}::{kind} AS {identifier(n)}" for n, kind in self.columns.items())
        return f"SELECT {', '.join(casts)} FROM ({union})"


def equal_bounds(total: int, count: int) -> list[int]:
    """Where each of `count` equal runs starts, and the last one ends."""
    return [-(-total * piece // count) for piece in range(count + 1)]


def find_scans(con: duckdb.DuckDBPyConnection, select: str) -> list[Scan]:
    text, scans = select.encode(), []
    for start, opening, comma, closing in _calls(text):
        reader, paths = text[start:opening].decode().strip(), text[opening + 1 : comma].decode()
        files = [path for (path,) in con.execute(f"FROM glob({paths})").fetchall()]
        sizes = [Path(path).stat().st_size for path in files]
        columns = describe(con, f"FROM {text[start : closing + 1].decode()}")
        rows = None
        if reader == "read_parquet" and "file_row_number" not in map(str.lower, columns):
            footers = f"SELECT file_name, num_rows FROM parquet_file_metadata({paths})"
            counted = dict(con.execute(footers).fetchall())
            rows = [counted[path] for path in files]
        options = text[comma:closing].decode()
        scans.append(Scan(start, closing + 1, reader, options, columns, files, sizes, rows))
    return scans


def reading(select: str, scans: list[Scan], tables: list[str]) -> str:
    """`select`, with a table in place of each of its scans."""
    text = select.encode()
    for scan, table in reversed(list(zip(scans, tables, strict=True))):
        text = text[: scan.start] + table.encode() + text[scan.end :]
    return text.decode()


def row_by_row(con: duckdb.DuckDBPyConnection, select: str) -> bool:
    """Whether the query's rows are those that it gives on each piece of its files."""

    def plain(node: Mapping[str, Any]) -> bool:
        known = node["name"] in _ROW_BY_ROW or node["name"].lower().encode() in _READERS
        return known and all(map(plain, node["children"]))

    [(_, plan)] = con.execute(f"EXPLAIN (FORMAT json) {select}").fetchall()
    return all(map(plain, json.loads(plan)))


def _calls(text: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Where each call of a reader starts, opens, ends its first argument, and closes."""
    starts = [start for start, _ in duckdb.tokenize(text.decode())]
    for place, (start, opening) in enumerate(pairwise(starts)):
        if text[start:opening].strip() not in _READERS or text[opening : opening + 1] != b"(":
            continue
        depth, comma = 0, None
        for at in starts[place + 1 :]:
            depth += (text[at] in b"([{") - (text[at] in b")]}")
            if depth == 1 and text[at] == ord(",") and comma is None:
                comma = at
            if depth == 0:
                yield start, opening, comma or at, at
                break
