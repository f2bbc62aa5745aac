"""Random walks beside PecanPy and ensmallen, in memory and over the budget.

python benchmarks/walks.py [steps] [files] [blocks] [memory] [applications]
"""

import json
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import harness
import numpy as np
from walks_graphs import GRAPHS, edge_file

import sqlssj
from sqlssj.graph.adjacency import OFFSETS, TARGETS, Graph, open_graph
from sqlssj.graph.paths import walk_paths
from sqlssj.graph.scheduler import CACHE_SHARE
from sqlssj.graph.settings import Measures, Resources, WalkSettings

SCALE, LARGE_SCALE, STEPS = 20, 22, 20
NODE2VEC = {"p": 0.5, "q": 2.0}
PECANPY_NODE2VEC_WALKS = 10_000
PEERS = {"pecanpy": ["pecanpy", "numpy<2"], "ensmallen": ["ensmallen"]}
SMALL = harness.ROOT / "examples" / "graph" / "friends.csv"
Rows = Iterator[list[object]]


def store(name: str, scale: int = SCALE, undirected: bool = False) -> Path:
    def build(folder: Path) -> None:
        sqlssj.build_graph(edge_file(name, scale, "parquet"), folder, undirected=undirected)

    return harness.cached(f"walks/{name}{scale}{'u' * undirected}.graph", build)


def peer(name: str, *arguments: object) -> tuple[dict[str, float], harness.Process]:
    script = Path(__file__).with_name("walks_peers.py")
    run = harness.process([harness.peer_python(name, *PEERS[name]), script, name,
                           json.dumps(arguments, default=str)])  # fmt: skip
    return json.loads(run.stdout), run


def pecanpy_graph(name: str) -> Path:
    """Our adjacency in PecanPy's own format, since it takes minutes to read the edge file."""

    def write(path: Path) -> None:
        graph = open_graph(store(name))
        indptr = graph.read(OFFSETS, 0, graph.vertices + 1)
        indices = graph.read(TARGETS, 0, graph.arcs)
        np.savez(path, indptr=indptr, indices=indices, data=np.ones(graph.arcs, np.float32))

    return harness.cached(f"walks/{name}{SCALE}.npz", write)


def rate(graph: Graph, settings: WalkSettings, repeats: int, **limits) -> tuple[float, Measures]:
    """Millions of steps a second, from the stored graph to paths of vertex numbers."""

    def walk() -> Measures:
        resources = Resources(**limits)
        deque(walk_paths(graph, settings, range(graph.vertices), resources, lambda _: None), 0)
        return resources.measures

    seconds, measures = harness.best_of(repeats, walk)
    assert measures.steps == graph.vertices * STEPS
    return measures.steps / seconds / 1e6, measures


def peer_rate(name: str, *arguments: object) -> float:
    report, _ = peer(name, *arguments)
    return report["steps"] / report["seconds"] / 1e6


def steps() -> None:
    def rows() -> Rows:
        for name in GRAPHS:
            graph, csr = open_graph(store(name)), pecanpy_graph(name)
            pecanpy = peer_rate("pecanpy", csr, STEPS, graph.vertices, 1, 1)
            ensmallen = peer_rate("ensmallen", edge_file(name, SCALE, "tsv"), STEPS)
            ours, _ = rate(graph, WalkSettings(STEPS), 5)
            yield [name, "uniform", ours, pecanpy, ensmallen, ours / max(pecanpy, ensmallen), 5]
            pecanpy = peer_rate("pecanpy", csr, STEPS, PECANPY_NODE2VEC_WALKS, *NODE2VEC.values())
            ours, _ = rate(graph, WalkSettings(STEPS, **NODE2VEC), 2)
            yield [name, "node2vec", ours, pecanpy, "not run", ours / pecanpy, 50]

    harness.table(
        f"Millions of steps a second: a walk of {STEPS} steps from each of 2^{SCALE} vertices",
        ["graph", "walk", "sqlssj", "PecanPy", "ensmallen", "times the faster", "target"],
        rows(),
    )
    print(
        "\nAll give paths of vertex numbers. Only sqlssj's time includes reading the stored graph. "
        f"node2vec has p = 0.5 and q = 2; PecanPy's is timed on {PECANPY_NODE2VEC_WALKS:,} walks."
    )


def files() -> None:
    text, parquet = (edge_file("rmat", SCALE, kind) for kind in ("tsv", "parquet"))
    graph = open_graph(store("rmat"))
    report, theirs = min((peer("ensmallen", text, STEPS) for _ in range(2)),
                         key=lambda pair: pair[1].seconds)  # fmt: skip
    assert (report["arcs"], report["steps"]) == (graph.arcs, graph.vertices * STEPS)

    def rows(out: Path) -> Rows:
        def row(label: str, command: list[object], target: object = "") -> list[object]:
            run = harness.process(command, repeats=2)
            return [label, run.seconds, run.peak_mb, run.seconds / theirs.seconds, target]

        def walk(edges: Path, output: str) -> list[object]:
            return [harness.SQLSSJ, "graph", "walk", edges, "--steps", STEPS, "-o", out / output]

        yield ["ensmallen: TSV to memory", theirs.seconds, theirs.peak_mb, 1.0, ""]
        program = f"import sqlssj; sqlssj.walk({str(text)!r}, steps={STEPS}).arrow()"
        yield row("Python: TSV to memory", [sys.executable, "-c", program], 0.5)
        yield row("CLI: TSV to Parquet", walk(text, "text.parquet"), 0.5)
        yield row("CLI: Parquet to Parquet", walk(parquet, "walks.parquet"))
        assert_same_files(out / "text.parquet", out / "walks.parquet")
        assert_on_edges(out / "walks.parquet", parquet)
        yield row("CLI: stored graph to Parquet", walk(store("rmat"), "walks.parquet"))
        yield row("CLI: stored graph to text", walk(store("rmat"), "walks.txt"))
        yield row("CLI: 12 edges to Parquet", walk(SMALL, "small.parquet"))
        for job, source in [("adjacency", parquet), ("visits", out / "walks.parquet")]:
            script = harness.ROOT / "queries" / "graph" / f"{job}.sql"
            setup = ["-cmd", f"SET VARIABLE input='{source}'"]
            yield row(f"SQL: {job}.sql", [harness.DUCKDB, *setup, "-f", script])

    with tempfile.TemporaryDirectory() as out:
        harness.table(
            f"From an edge file to walks, as whole processes: R-MAT, {graph.arcs:,} arcs",
            ["job", "seconds", "peak MB", "share of ensmallen's time", "target"],
            rows(Path(out)),
        )
    print(f"\nAfter its import, ensmallen takes {report['loading'] + report['seconds']:.1f} s.")


def assert_same_files(one: Path, other: Path) -> None:
    query = """
        SELECT count_if(one IS DISTINCT FROM other)
        FROM read_parquet(?) AS one POSITIONAL JOIN read_parquet(?) AS other"""
    assert duckdb.execute(query, [str(one), str(other)]).fetchall() == [(0,)]


def assert_on_edges(walks: Path, edges: Path) -> None:
    query = """
        SELECT count(*)
        FROM (SELECT unnest(path[:-2]) AS source, unnest(path[2:]) AS target FROM read_parquet(?))
        ANTI JOIN read_parquet(?) USING (source, target)"""
    assert duckdb.execute(query, [str(walks), str(edges)]).fetchall() == [(0,)]


def blocks() -> None:
    def rows() -> Rows:
        for name in GRAPHS:
            graph = open_graph(store(name))
            memory = int(graph.bytes / 4 / CACHE_SHARE)
            for kind, settings, repeats in [
                ("uniform", WalkSettings(STEPS), 5),
                ("node2vec", WalkSettings(STEPS, **NODE2VEC), 1),
            ]:
                whole, _ = rate(graph, settings, repeats)
                part, spent = rate(graph, settings, repeats, memory=memory)
                _, swept = rate(graph, settings, 1, memory=memory, schedule="synchronous")
                yield [name, kind, f"{spent.resident_blocks} of {spent.blocks}", part, part / whole,
                       spent.loads, swept.loads, spent.loads / swept.loads,
                       spent.report()["I/O utilisation"]]  # fmt: skip

    harness.table(
        "A quarter of the graph resident",
        ["graph", "walk", "blocks resident", "M steps/s", "of the in-memory rate (target 0.33+)",
         "loads", "synchronous loads", "share (target 0.33 at most)", "I/O utilisation"],
        rows(),
    )  # fmt: skip
    print("\nThe files are in the page cache, so a load costs a copy and no disk read.")


def memory() -> None:
    edges = edge_file("rmat", LARGE_SCALE, "parquet")
    whole = store("rmat", LARGE_SCALE, undirected=True)
    graph = open_graph(whole)
    budget = graph.bytes // 4 // 10**6
    walks = int(1.01e9 * 0.15 / 0.85)

    def rows(out: Path) -> Rows:
        def row(label: str, command: Callable[[Path, bool], list[object]], source: Path):
            def run(*arguments: object) -> harness.Process:
                limit = ["--memory", f"{budget}MB"]
                return harness.process([harness.SQLSSJ, "graph", *arguments, *limit])

            own, used = run(*command(SMALL, False)), run(*command(source, True))
            return [label, used.seconds, used.peak_mb, own.peak_mb, used.peak_mb - own.peak_mb]

        def walk(edges: Path, *options: object) -> list[object]:
            return ["walk", edges, "--steps", 10, "-o", out / "walks.parquet", *options]

        built = out / "graph"
        build = ["-o", built, "--undirected", "--replace"]
        yield row("build", lambda edges, _: ["build", edges, *build], edges)
        yield row("walk, 10 steps a vertex", lambda edges, _: walk(edges), built)
        sqlssj.walk(whole, steps=10).write(out / "whole.parquet")
        assert_same_files(out / "walks.parquet", out / "whole.parquet")
        yield row("node2vec, likewise", lambda edges, _: walk(edges, "--p", 0.5, "--q", 2), built)
        yield row(
            "ppr, 10^9 steps",
            lambda edges, large: ["ppr", edges, "--source", 0 if large else "ada", "--top-k", 10,
                                  "--walks", walks if large else 1000],
            built,
        )  # fmt: skip

    with tempfile.TemporaryDirectory() as out:
        harness.table(
            f"An adjacency of {graph.bytes // 10**6} MB under --memory {budget}MB",
            ["command", "seconds", "peak MB", "on 12 edges", f"difference (target {budget})"],
            rows(Path(out)),
        )


def applications() -> None:
    wiki = harness.SHARED / "data" / "graphs" / "wiki-Vote.txt"
    commands = [
        "ppr --source 30 --top-k 10",
        "ppr --top-k 10",
        "simrank --source 30 --target 3 --target 28",
        "simrank --source 30 --top-k 10",
        "graphlets",
        "dominate",
    ]

    def seconds(command: str, edges: Path) -> float:
        name, *options = command.split()
        return harness.process([harness.SQLSSJ, "graph", name, edges, *options]).seconds

    harness.table(
        "The applications at their defaults: seconds for the whole command",
        ["command", "wiki-Vote, as text", f"R-MAT of 2^{SCALE} vertices, stored"],
        ([f"`{each}`", seconds(each, wiki), seconds(each, store("rmat"))] for each in commands),
    )


if __name__ == "__main__":
    SECTIONS = {each.__name__: each for each in (steps, files, blocks, memory, applications)}
    duckdb.execute("SET enable_progress_bar = false").fetchall()
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
