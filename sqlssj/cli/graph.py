"""`sqlssj graph`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sqlssj
from sqlssj.cli.options import Common, new_app, with_common
from sqlssj.cli.render import printable, show

app = new_app(help="Random walks on an edge table, and what they estimate.")

Edges = Annotated[
    str, Argument(metavar="EDGES", help="A table with an edge a row, or a stored graph's folder.")
]
SourceColumn = Annotated[
    str | None, Option(metavar="COL", help="Where edges start. Default: source, src or the first.")
]
TargetColumn = Annotated[
    str | None, Option(metavar="COL", help="Where edges end. Default: target, dst or the second.")
]
Undirected = Annotated[bool, Option("--undirected", help="Edges go both ways.")]
Weight = Annotated[str | None, Option(metavar="COL", help="Take edges in proportion to this.")]
Seed = Annotated[int, Option(metavar="S", help="The same seed gives the same result.")]
Steps = Annotated[int, Option(metavar="N", help="The most steps in a walk.")]
TopK = Annotated[int | None, Option(metavar="K", help="Keep each source's best K. Default: all.")]
Blocks = Annotated[
    int | None, Option(metavar="N", help="Cut the graph in about N blocks. Default: automatic.")
]
Schedule = Annotated[str, Option(metavar="NAME", help="For blocks: asynchronous or synchronous.")]
Straggler = Annotated[
    float, Option(metavar="P", help="How often the walk furthest behind picks the next block.")
]


@app.command()
@with_common(without=["output", "engine"])
def build(
    edges: Annotated[str, Argument(metavar="EDGES", help="A table with an edge a row.")],
    store: Annotated[Path, Option("--store", "-o", metavar="DIR", help="The folder to write.")],
    common: Common,
    undirected: Undirected = False,
    weight: Weight = None,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    replace: Annotated[bool, Option("--replace", help="Replace an earlier graph.")] = False,
) -> None:
    """Store a graph's adjacency, for the other commands to reuse."""
    if common.sql:
        _show_script(locals())
    else:
        _run(sqlssj.build_graph, locals())


@app.command()
@with_common(writes_table=False)
def walk(
    edges: Edges,
    common: Common,
    steps: Steps = 80,
    walks_per_vertex: Annotated[int, Option(metavar="K", help="Walks from each start.")] = 1,
    start: Annotated[
        list[str] | None, Option(metavar="V", help="Start here; repeatable. Default: everywhere.")
    ] = None,
    starts: Annotated[str | None, Option(metavar="FILE", help="A table of start vertices.")] = None,
    p: Annotated[float, Option("--p", metavar="P", help="node2vec: going back weighs 1/P.")] = 1,
    q: Annotated[float, Option("--q", metavar="Q", help="node2vec: going away weighs 1/Q.")] = 1,
    stop: Annotated[float, Option(metavar="P", help="The chance to end before a step.")] = 0,
    restart: Annotated[
        float, Option(metavar="P", help="The chance that a step jumps to the start.")
    ] = 0,
    seed: Seed = 0,
    undirected: Undirected = False,
    weight: Weight = None,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    blocks: Blocks = None,
    schedule: Schedule = "asynchronous",
    straggler: Straggler = 0.2,
) -> None:
    """Take uniform, weighted or node2vec walks. With -o FILE.txt, write them for gensim."""
    arguments = dict(locals())
    if common.sql:
        _show_script(arguments)
        return
    if common.output:
        from sqlssj.graph.walks import walks_format

        walks_format(common.output)
    _run(sqlssj.walk, arguments, "starts")


@app.command()
@with_common(without=["engine"])
def ppr(
    edges: Edges,
    common: Common,
    source: Annotated[
        list[str] | None,
        Option(metavar="V", help="Rank from here; repeatable. Default: plain PageRank."),
    ] = None,
    sources: Annotated[str | None, Option(metavar="FILE", help="A table of sources.")] = None,
    together: Annotated[bool, Option("--together", help="One ranking for all sources.")] = False,
    top_k: TopK = None,
    walks: Annotated[int, Option(metavar="N", help="Walks for each ranking.")] = 100_000,
    stop: Annotated[float, Option(metavar="P", help="One less the damping factor.")] = 0.15,
    seed: Seed = 0,
    undirected: Undirected = False,
    weight: Weight = None,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    blocks: Blocks = None,
    schedule: Schedule = "asynchronous",
    straggler: Straggler = 0.2,
) -> None:
    """Estimate personalised PageRank."""
    _run(sqlssj.ppr, locals(), "sources")


@app.command()
@with_common(without=["engine"])
def simrank(
    edges: Edges,
    source: Annotated[str, Option(metavar="V", help="The vertex to compare with the targets.")],
    common: Common,
    target: Annotated[
        list[str] | None, Option(metavar="V", help="Repeatable. Default: all other vertices.")
    ] = None,
    targets: Annotated[str | None, Option(metavar="FILE", help="A table of targets.")] = None,
    top_k: TopK = None,
    walks: Annotated[
        int | None, Option(metavar="N", help="Walks from each vertex. Default: 100 to 100,000.")
    ] = None,
    decay: Annotated[float, Option(metavar="C", help="A meeting at step t counts C^t.")] = 0.8,
    seed: Seed = 0,
    undirected: Undirected = False,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    blocks: Blocks = None,
    schedule: Schedule = "asynchronous",
    straggler: Straggler = 0.2,
) -> None:
    """Estimate SimRank: vertices are alike if alike ones point at them."""
    _run(sqlssj.simrank, locals(), "targets")


@app.command()
@with_common(without=["engine"])
def graphlets(
    edges: Edges,
    common: Common,
    samples: Annotated[int, Option(metavar="N", help="Wedges to draw.")] = 1_000_000,
    seed: Seed = 0,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    blocks: Blocks = None,
    schedule: Schedule = "asynchronous",
    straggler: Straggler = 0.2,
) -> None:
    """Estimate triangles, open wedges and the triangles' share of both."""
    _run(sqlssj.graphlets, locals())


@app.command()
@with_common(without=["engine"])
def dominate(
    edges: Edges,
    common: Common,
    top_k: Annotated[int, Option("--top-k", "-k", metavar="K", help="Vertices to pick.")] = 10,
    steps: Steps = 6,
    walks_per_vertex: Annotated[
        int | None, Option(metavar="K", help="Default: 4 to 10,000, for a million walks.")
    ] = None,
    seed: Seed = 0,
    undirected: Undirected = False,
    weight: Weight = None,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    blocks: Blocks = None,
    schedule: Schedule = "asynchronous",
    straggler: Straggler = 0.2,
) -> None:
    """Pick the vertices that most short walks hit."""
    _run(sqlssj.dominate, locals())


def _run(function: Callable[..., "sqlssj.Result"], arguments: dict[str, Any], *tables: str) -> None:
    """Calls `function` with a command's arguments, which have its parameters' names."""
    common: Common = arguments["common"]
    own = {name: value for name, value in arguments.items() if name != "common"}
    inputs = common.inputs(**{name: own[name] for name in ("edges", *tables)})
    with function(**own | inputs, **common.run_options()) as result:
        show(result, common)


def _show_script(arguments: dict[str, Any]) -> None:
    """Prints the SQL that builds the adjacency, without building it."""
    from sqlssj.graph.building import adjacency_script

    common: Common = arguments["common"]
    own = {
        name: arguments[name] for name in ("undirected", "weight", "source_column", "target_column")
    }
    edges = common.inputs(edges=arguments["edges"], starts=None)["edges"]
    script = adjacency_script(edges, **own, **common.run_options())
    sys.stdout.write(printable(script) if sys.stdout.isatty() else script)
