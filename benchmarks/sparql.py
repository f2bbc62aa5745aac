"""SPARQL on SP2Bench at 1M triples, beside pyoxigraph and maplib.

python benchmarks/sparql.py [load] [queries] [schemas] [interfaces] [limits]
"""

import csv
import json
import signal
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import harness
from harness import DUCKDB, SQLSSJ, best_of, geometric_mean, process, table

import sqlssj

SP2BENCH = harness.SHARED / "data" / "sp2bench"
LIMIT = 15
with (SP2BENCH / "expected-counts.tsv").open() as counts:
    EXPECTED = {row["query"]: int(row["1M"]) for row in csv.DictReader(counts, delimiter="\t")}
SCRATCH = tempfile.TemporaryDirectory(prefix="sqlssj-bench-")


def data() -> Path:
    return harness.unpacked("sp2bench/sp2b-1M.nt.gz")


def query_file(name: str) -> Path:
    return SP2BENCH / "queries" / f"{name}.rq"


@cache
def store(schema: str) -> Path:
    path = Path(SCRATCH.name, schema)
    if schema == "st":
        sqlssj.load_rdf(data(), path).close()
    else:
        sqlssj.open_store(store("st")).convert(path, schema=schema).close()
    return path


def timings(engine: str, source: Path, names: tuple[str, ...]) -> dict[str, float | str]:
    """Seconds for the load and each query, or why there are none. A dead engine is restarted."""
    python = harness.peer_python("maplib", "maplib") if engine == "maplib" else sys.executable
    worker = [python, Path(__file__).with_name("sparql_engines.py"), engine, source, str(LIMIT)]
    found: dict[str, float | str] = {}
    while "load" not in found or any(name not in found for name in names):
        left = [name for name in names if name not in found]
        done = subprocess.run([*worker, *map(query_file, left)], capture_output=True, text=True)
        if not done.stdout:
            raise RuntimeError(done.stderr)
        for name, seconds, rows in map(json.loads, done.stdout.splitlines()):
            right = name == "load" or rows == EXPECTED[name]
            found[name] = seconds if right else "error" if rows is None else "wrong count"
        if stopped := [name for name in left if name not in found]:
            found[stopped[0]] = "time-out" if done.returncode == -signal.SIGALRM else "over 8 GB"
    if engine == "sqlssj":
        assert all(isinstance(each, float) for each in found.values()), found
    return found


@cache
def ours(schema: str) -> dict[str, float]:
    return timings("sqlssj", store(schema), tuple(EXPECTED))


def milliseconds(seconds: float | str) -> float | str:
    return seconds if isinstance(seconds, str) else seconds * 1000


def load() -> None:
    def oxigraph_bytes(path: Path) -> None:
        import pyoxigraph

        with tempfile.TemporaryDirectory() as folder:
            on_disk = pyoxigraph.Store(folder)
            on_disk.bulk_load(path=data())
            on_disk.optimize()
            del on_disk
            path.write_text(str(sum(each.stat().st_size for each in Path(folder).iterdir())))

    target = Path(SCRATCH.name, "loaded")
    seconds, loaded = best_of(2, lambda: sqlssj.load_rdf(data(), target, replace=True))
    peers = {name: timings(name, data(), ())["load"] for name in ("pyoxigraph", "maplib")}
    theirs = int(harness.cached("sp2b-1M.oxigraph-bytes", oxigraph_bytes).read_text())
    rows = [
        ("sqlssj, to a store on disk", seconds, ""),
        *((f"{name}, to memory", each, "") for name, each in peers.items()),
        ("times as fast as the faster peer", min(peers.values()) / seconds, "2"),
        ("store, MB", loaded.bytes / 1e6, ""),
        ("Oxigraph's store after compaction, MB", theirs / 1e6, ""),
        ("share of Oxigraph's size", loaded.bytes / theirs, "under 0.2"),
    ]
    table(f"Loading {loaded.triples:,} triples, seconds", ["", "measured", "target"], rows)


def queries() -> None:
    mine = ours("st")
    oxigraph, maplib = (timings(name, data(), tuple(EXPECTED)) for name in ("pyoxigraph", "maplib"))
    rows = (
        (name, EXPECTED[name], *(milliseconds(each[name]) for each in (mine, oxigraph, maplib)))
        for name in EXPECTED
    )
    title = "Query text to full result, store open and warm, milliseconds"
    table(title, ["query", "rows", "sqlssj", "pyoxigraph", "maplib"], rows)

    def speedup(peer: dict[str, float | str]) -> tuple[int, float]:
        ratios = [peer[q] / mine[q] for q in EXPECTED if isinstance(peer[q], float)]
        return len(ratios), geometric_mean(ratios)

    capped = {q: float(LIMIT) if each == "time-out" else each for q, each in oxigraph.items()}
    rows = [
        (f"times as fast as pyoxigraph, time-outs as {LIMIT} s", *speedup(capped), "10"),
        ("times as fast as maplib, where it answers", *speedup(maplib), "2"),
        ("slowest query, seconds", len(EXPECTED), max(mine[q] for q in EXPECTED), "1.5"),
    ]
    table("Queries, by geometric mean", ["", "queries", "measured", "target"], rows)


def schemas() -> None:
    found = [ours(schema) for schema in ("st", "vt", "pt")]
    rows = [(name, *(each[name] * 1000 for each in found)) for name in EXPECTED]
    rows.append(("geometric mean", *(geometric_mean(e[q] * 1000 for q in EXPECTED) for e in found)))
    table("The three schemas, counts checked, milliseconds", ["query", "ST", "VT", "PT"], rows)


def interfaces() -> None:
    def row(name: str, target: str) -> tuple[object, ...]:
        command = [SQLSSJ, "rdf", "query", store("st"), query_file(name)]
        script = Path(SCRATCH.name, f"{name}.sql")
        script.write_text(process([*command, "--sql"]).stdout)
        runs = [process(command, 3), process([DUCKDB, "-csv", "-f", script], 3)]
        assert all(run.stdout.count("\n") == EXPECTED[name] + 1 for run in runs)
        cold, _ = best_of(3, lambda: sqlssj.open_store(store("st")).query(query_file(name)).pl())
        return name, runs[0].seconds, target, runs[0].peak_mb, runs[1].seconds, cold

    columns = ["query", "CLI", "target", "CLI peak MB", "SQL file", "Python, with opening"]
    rows = (row(*each) for each in [("q1", "0.7"), ("q10", "0.7"), ("q2", ""), ("q6", "")])
    table("From a closed store, seconds", columns, rows)


def limits() -> None:
    def graph(name: str, edges: list[tuple[int, int]]) -> sqlssj.Store:
        file = Path(SCRATCH.name, f"{name}.nt")
        file.write_text("".join(f"<n:{a}> <n:to> <n:{b}> .\n" for a, b in edges))
        return sqlssj.open_store(file)

    def rows(opened: sqlssj.Store, text: str) -> int:
        return len(opened.query(text).pl())

    size = 100_000
    chain = graph("chain", [(n, n + 1) for n in range(size)])
    dense = graph("dense", [(n, (n + step) % 2000) for n in range(2000) for step in range(1, 101)])
    patterns = " ".join(f"?v{n} <n:to> ?v{n + 1} ." for n in range(1000))
    values = " ".join(f"<n:{n}>" for n in range(size))
    cases = [
        ("path along a 100,000-long chain", chain, "SELECT * { <n:0> <n:to>+ ?x }", size),
        ("the same, from its far end", chain, f"SELECT * {{ ?x <n:to>+ <n:{size}> }}", size),
        ("path in a cycle of 200,000 edges", dense, "SELECT * { <n:0> <n:to>* ?x }", 2000),
        ("1,000 patterns", chain, f"SELECT ?v1000 {{ <n:0> <n:to> ?v0 . {patterns} }}", 1),
        ("100,000 VALUES", chain, f"SELECT * {{ VALUES ?s {{ {values} }} ?s <n:to> ?o }}", size),
    ]

    def row(name: str, opened: sqlssj.Store, text: str, expected: int) -> tuple[object, ...]:
        seconds, found = best_of(1, partial(rows, opened, text))
        assert found == expected, (name, found)
        return name, found, seconds

    table("Large queries and long paths", ["case", "rows", "seconds"], (row(*c) for c in cases))


SECTIONS = {each.__name__: each for each in (load, queries, schemas, interfaces, limits)}

if __name__ == "__main__":
    with SCRATCH:
        for section in sys.argv[1:] or SECTIONS:
            SECTIONS[section]()
