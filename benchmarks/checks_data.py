"""Seeded tables for the accuracy and diff benchmarks. Every target is in another row order."""

from pathlib import Path

import duckdb
import harness

import sqlssj
from sqlssj.quoting import literal

# Group g of the exponential case holds the rows from 2^g to 2^(g+1): half of all rows share an id.
GROUPINGS = {
    "1 row an id": "i",
    "100 rows an id": "i // 100",
    "exponential": "floor(log2(i + 1))::BIGINT",
}

_TEN_COLUMNS = """
    i AS id,
    (hash(i, 1) % 1000000)::BIGINT AS customer,
    (hash(i, 2) % 50)::INTEGER + ({changed} AND i % 3 = 0)::INTEGER AS quantity,
    ((hash(i, 3) % 100000)::BIGINT + ({changed} AND i % 3 = 1)::INTEGER) / 100 AS price,
    (hash(i, 4) % 1000000) / 1000000 AS rate,
    ['new', 'paid', 'shipped', 'returned'][1 + (hash(i, 5) % 4)::INTEGER] AS status,
    'user' || hash(i, 6) % 10000000 || if({changed} AND i % 3 = 2, '@example.net', '@example.org')
        AS email,
    DATE '2020-01-01' + (hash(i, 7) % 2000)::INTEGER AS day,
    TIMESTAMP '2020-01-01' + to_seconds((hash(i, 8) % 100000000)::BIGINT) AS updated,
    if(hash(i, 9) % 20 = 0, NULL, hash(i, 10) % 2 = 0) AS active
"""
_MORE_COLUMNS = (
    "(hash(i, {n}) % 100000)::BIGINT",
    "(hash(i, {n}) % 100000) / 100",
    "'v' || hash(i, {n}) % 1000",
)


def griffin_tables(rows: int, grouping: str, files: int) -> list[Path]:
    """Folders of (id, v, name). The target's v is off by under 0.4, or for 1 row in 100 by 3."""

    def write(side: str, folder: Path) -> None:
        noise = "if(i % 100 = 7, 3, (hash(i, 1) % 79)::INTEGER / 100 - 0.39)"
        with duckdb.connect() as con:
            con.execute(f"""
                CREATE TABLE made AS
                SELECT {GROUPINGS[grouping]} AS id,
                    i * 10.0::DOUBLE + {noise if side == "target" else 0} AS v, 'n' || i AS name
                FROM range({rows}) AS numbers(i) ORDER BY hash(i, '{side}')
            """)
            folder.mkdir()
            for part in range(files):
                file = literal(folder / f"part-{part:03}.parquet")
                con.execute(f"COPY (FROM made WHERE rowid % {files} = {part}) TO {file}")

    name = f"checks/griffin-{rows}-{grouping.replace(' ', '-')}-{files}"
    return [
        harness.cached(f"{name}-{side}", lambda folder, side=side: write(side, folder))
        for side in ("source", "target")
    ]


def diff_tables(rows: int, columns: int, extension: str) -> list[Path]:
    """Of each 1,000 source rows the target changes 10 and lacks 1, and it has 1 more."""

    def write(side: str, path: Path) -> None:
        items = _TEN_COLUMNS.format(changed="i % 100 = 1" if side == "target" else "false")
        for n in range(11, columns + 1):
            items += f", {_MORE_COLUMNS[n % 3].format(n=n)} AS c{n}"
        numbers = f"FROM range({rows}) AS numbers(i)"
        if side == "target":
            numbers = f"SELECT if(i % 1000 = 0, {rows} + i, i) AS i {numbers} ORDER BY hash(i, 0)"
        sqlssj.sql(f"SELECT {items} FROM ({numbers})").write(path)

    return [
        harness.cached(
            f"checks/diff-{rows}x{columns}-{side}.{extension}",
            lambda path, side=side: write(side, path),
        )
        for side in ("source", "target")
    ]


def diff_counts(rows: int) -> dict[str, int]:
    """What a diff of `diff_tables` must find."""
    changed, moved = rows // 100, rows // 1000
    return {"same": rows - changed - moved, "changed": changed, "missing": moved, "extra": moved}
