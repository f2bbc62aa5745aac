"""sqlssj on Spark beside Spark alone, in one session with two executors of one core each.

    python benchmarks/spark.py [join] [minhash] [accuracy] [sparql] [projection]

With no argument, all run.
"""

import math
import sys
from collections import Counter
from functools import cache

import spark_peers
from harness import SHARED, best_of, cached, table, unpacked
from similarity_data import public, skewed

import sqlssj
from sqlssj.engine.spark.session import start_session
from sqlssj.store.layouts import PARTITIONS

SLOTS = 2
SETS = 600_000
CELLS = ((SETS, 0.8), (SETS, 0.6), ("pypi", 0.7), ("manpages", 0.7), ("names3g", 0.5))
MINHASH_SETS = 10_000
ROWS = 12_000_000
RULE = "source.account = target.account AND source.kind = target.kind"
QUERIES = ("q2", "q3a", "q5b", "q6", "q8", "q9")
TERABYTE, WORKERS, CORES, NETWORK = 10**12, 100, 8, 10**9  # bytes a second for each worker


@cache
def session():
    """Spark's default of 200 partitions would only slow the peers on two cores."""
    settings = {
        "spark.executor.memory": "3g",
        "spark.driver.memory": "2g",
        "spark.default.parallelism": str(SLOTS),
        "spark.sql.shuffle.partitions": str(4 * SLOTS),
    }
    spark = start_session(f"local-cluster[{SLOTS},1,3072]", settings)
    sqlssj.join(sets(MINHASH_SETS), on="tokens", threshold=0.8, spark=spark).count()
    spark_peers.prefix_join(spark, sets(MINHASH_SETS), 0.8)  # both start warm
    return spark


def parquet(name, select):
    return cached(f"spark-{name}.parquet", lambda file: sqlssj.sql(select).write(file))


def sets(data):
    """A public data set by its name, or that many generated sets."""
    file = public(data) if isinstance(data, str) else skewed(data)
    lines = f"read_csv('{file}', header = false, columns = {{line: VARCHAR}})"
    tokens = "list_distinct(string_split(line, ' ')::INTEGER[])"
    return parquet(
        f"sets-{data}", f"SELECT row_number() OVER () AS id, {tokens} AS tokens FROM {lines}"
    )


def accounts(rows, heavy_percent):
    """One account has that share of the source, and 20 rows in the target. One in 50 is missing."""
    columns = "'acct-' || n AS account, (n % 7)::INTEGER AS kind"
    source = f"SELECT if(hash(i) % 100 < {heavy_percent}, 1, i) AS n FROM range({rows}) AS t (i)"
    target = f"SELECT if(i < 20, 1, i) AS n FROM range({rows}) AS t (i) WHERE i % 50 <> 49"
    return (
        parquet(f"source-{rows}-{heavy_percent}", f"SELECT {columns} FROM ({source})"),
        parquet(f"target-{rows}", f"SELECT {columns} FROM ({target})"),
    )


@cache
def our_join(data, threshold):
    """Seconds, pairs and statistics. The pairs are made and left on the cluster."""
    file, spark = sets(data), session()

    def job():
        with sqlssj.join(file, on="tokens", threshold=threshold, spark=spark, stats=True) as pairs:
            pairs.spark()
            return pairs.stats.steps[-1].rows, pairs.stats

    seconds, (found, stats) = best_of(1, job)
    return seconds, found, stats


@cache
def our_accuracy(rows, heavy_percent):
    files, spark = accounts(rows, heavy_percent), session()

    def job():
        with sqlssj.accuracy(*files, rule=RULE, examples=0, spark=spark, stats=True) as outcome:
            return outcome.miss, outcome.stats

    seconds, (miss, stats) = best_of(1, job)
    return seconds, miss, stats


def join():
    def row(cell):
        data, threshold = cell
        ours, pairs, stats = our_join(data, threshold)
        theirs, expected = best_of(
            1, lambda: spark_peers.prefix_join(session(), sets(data), threshold)
        )
        assert pairs == expected, (pairs, expected)
        moved = stats.traffic(SLOTS).moved_bytes / 10**6
        return [data, threshold, pairs, theirs, ours, theirs / ours, "2", moved]

    columns = ["sets", "threshold", "pairs", "Spark SQL s", "sqlssj s", "times faster", "target"]
    title = "Similarity join beside a prefix filter in Spark SQL"
    table(title, [*columns, "MB moved"], map(row, CELLS))


def minhash():
    ours, pairs, _ = our_join(MINHASH_SETS, 0.6)

    def row(tables):
        seconds, found = best_of(
            1, lambda: spark_peers.minhash_join(session(), sets(MINHASH_SETS), 0.6, tables)
        )
        assert found <= pairs
        return [f"MinHashLSH, {tables} hash tables", seconds, found, found / pairs]

    title = f"Beside Spark ML on {MINHASH_SETS:,} sets at threshold 0.6"
    rows = [["sqlssj", ours, pairs, 1.0], row(1), row(3)]
    table(title, ["", "seconds", "pairs", "recall"], rows)


def accuracy():
    def row(percent):
        ours, miss, stats = our_accuracy(ROWS, percent)
        theirs, expected = best_of(
            1, lambda: spark_peers.left_join_misses(session(), *accounts(ROWS, percent))
        )
        assert miss == expected, (miss, expected)
        moved = stats.traffic(SLOTS)
        return [ROWS, f"{percent}%", miss, theirs, ours, theirs / ours, moved.shuffled_rows]

    columns = ["rows", "on one key", "misses", "left join s", "sqlssj s", "times faster"]
    title = "Accuracy beside a plain Spark left join"
    table(title, [*columns, "rows shuffled"], map(row, (0, 60)))


def sparql():
    def store(partition):
        def load(folder):
            sqlssj.load_rdf(
                unpacked("sp2bench/sp2b-50k.nt.gz"), folder, partition=partition
            ).close()

        return sqlssj.open_store(cached(f"spark-sp2bench-{partition}", load), cache=False)

    stores = [store(partition) for partition in PARTITIONS]

    def row(name):
        query, cells = SHARED / f"data/sp2bench/queries/{name}.rq", [name]
        for each in stores:
            local = each.query(query, workers=SLOTS)
            spread = each.query(query, spark=session(), stats=True)
            assert Counter(spread.pl().rows()) == Counter(local.pl().rows())
            measured, forecast = (result.stats.traffic(SLOTS) for result in (spread, local))
            cells.append(
                f"{measured.shuffled_bytes:,} ({forecast.shuffled_bytes:,}) "
                f"+ {measured.broadcast_bytes:,}"
            )
        return cells

    title = "SP2Bench: bytes that Spark shuffled (forecast, uncompressed) + bytes broadcast"
    table(title, ["query", *PARTITIONS], map(row, QUERIES))


def projection():
    for name, measure, size, setting, files in (
        ("accuracy", our_accuracy, ROWS, 0, lambda rows: accounts(rows, 0)),
        ("join", our_join, SETS, 0.8, lambda count: [sets(count)]),
    ):
        sizes = size // 4, size
        read = [sum(file.stat().st_size for file in files(each)) for each in sizes]
        rows = list(projected(*(measure(each, setting)[2] for each in sizes), *read))
        rows.append(["total", "", "", sum(row[3] for row in rows), sum(row[4] for row in rows)])
        title = (
            f"Projection, not a measurement: {name} of 1 TB of Parquet on {WORKERS} workers of "
            f"{CORES} cores, from {read[0] / 10**6:,.0f} and {read[1] / 10**6:,.0f} MB"
        )
        columns = ["step", "tasks at a time", "core s per GB", "TB moved", "minutes"]
        table(title, columns, rows)


def projected(small, large, small_bytes, large_bytes):
    """Each step grows along the line through its two measurements."""

    def costs(stats):
        moved = 0  # by the steps that ran inside the next one
        for step in stats.steps:
            move = step.traffic.get(SLOTS)
            if move:
                moved += move.shuffled_bytes + move.broadcast_bytes * WORKERS / SLOTS
            if step.rows is not None:
                # A task that gets only statistics costs nothing beside those that count them.
                alone = bool(move) and move.plan == "one task" and move.shuffled_bytes > 10**6
                yield step.step, (step.seconds, moved, alone)
                moved = 0

    before, scale = dict(costs(small)), (TERABYTE - large_bytes) / (large_bytes - small_bytes)
    for name, (seconds, moved, alone) in costs(large):
        earlier_seconds, earlier_moved, _ = before.get(name, (0, 0, False))
        added = max(seconds - earlier_seconds, 0) * scale * (1 if alone else SLOTS)
        moved += max(moved - earlier_moved, 0) * scale
        tasks, links = (1, 1) if alone else (WORKERS * CORES, WORKERS)
        minutes = (seconds + added / tasks + moved / links / NETWORK) / 60
        yield [name, tasks, math.ceil(added / 1000), moved / TERABYTE, minutes]


if __name__ == "__main__":
    sections = {each.__name__: each for each in (join, minhash, accuracy, sparql, projection)}
    for section in sys.argv[1:] or sections:
        sections[section]()
    session().stop()
