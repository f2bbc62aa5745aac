"""Every feature through the CLI, SQL and Python: `python benchmarks/interfaces.py [NAME...]`.

Each runs on a small input, a large one and one ten times that. The CLI and the shell are timed as
whole processes. Python is timed around the call, after `sqlssj.NAME` has been imported.
"""

import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from harness import DUCKDB, ROOT, SQLSSJ, WORK, cached, process, table
from interfaces_data import edges, firms, store, triples

import sqlssj

OUT = WORK / "interfaces" / "out.parquet"
NAMES = {"on": "name", "id": "id", "tokens": "qgram:3"}
RULE = "source.town = target.town AND abs(source.amount - target.amount) <= 0.5"
_PYTHON = """
import logging, time, sqlssj
logging.disable()
function = sqlssj.{function}
start = time.perf_counter()
{call}
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Feature:
    command: str
    function: str
    size: int  # rows, edges or triples at 1x
    inputs: Callable[[int], list[Path]]
    options: dict[str, object] = field(default_factory=dict)
    call: str = "function(*{inputs}, **{options}).write({out})"
    has_sql: bool = True
    output: tuple[object, ...] = ("-o", OUT)


def prepared(n: int) -> list[Path]:
    folder = cached(
        f"interfaces/prepared-{n}", lambda path: sqlssj.prepare(firms(n), path, **NAMES)
    )
    return [firms(1000), folder]


def one(make: Callable[[int], Path]) -> Callable[[int], list[Path]]:
    return lambda n: [make(n)]


def both(n: int) -> list[Path]:
    return [firms(n), firms(n, copy=True)]


def storing(
    command: str,
    function: str,
    size: int,
    make: Callable[[int], Path],
    flag: str,
    **options: object,
) -> Feature:
    folder = WORK / "interfaces" / function
    call = f"function(*{{inputs}}, {str(folder)!r}, **{{options}})"
    return Feature(
        command,
        function,
        size,
        one(make),
        {**options, "replace": True},
        call,
        False,
        (flag, folder),
    )


FEATURES = {
    "join": Feature("join", "join", 50_000, one(firms), {**NAMES, "threshold": 0.7}),
    "top-k": Feature("join", "join", 10_000, both, {**NAMES, "top_k": 1}),
    "dedupe": Feature("dedupe", "dedupe", 50_000, one(firms), {**NAMES, "threshold": 0.7}),
    "prepare": storing("prepare", "prepare", 50_000, firms, "-o", **NAMES),
    "search": Feature("join", "join", 50_000, prepared, {"threshold": 0.7}),
    "accuracy": Feature("accuracy", "accuracy", 200_000, both, {"rule": RULE}),
    "diff": Feature("diff", "diff", 200_000, both, {"key": "id"}),
    "sql": Feature(
        "sql queries/graph/adjacency.sql",
        "sql",
        500_000,
        one(edges),
        {},
        "function('queries/graph/adjacency.sql', set={{'input': {inputs}[0]}}).write({out})",
    ),
    "rdf load": storing("rdf load", "load_rdf", 200_000, triples, "--store"),
    "rdf query": Feature(
        "rdf query",
        "open_store",
        200_000,
        lambda n: [store(n), ROOT / "rdf/workload/snowflake_journals.rq"],
        call="function({inputs}[0]).query({inputs}[1]).write({out})",
    ),
    "graph build": storing("graph build", "build_graph", 500_000, edges, "--store"),
    "walk": Feature("graph walk", "walk", 500_000, one(edges), {"steps": 40}, has_sql=False),
    "ppr": Feature("graph ppr", "ppr", 500_000, one(edges), {"source": 1}, has_sql=False),
    "simrank": Feature(
        "graph simrank", "simrank", 500_000, one(edges), {"source": 1, "target": 2}, has_sql=False
    ),
    "graphlets": Feature("graph graphlets", "graphlets", 500_000, one(edges), has_sql=False),
    "dominate": Feature("graph dominate", "dominate", 500_000, one(edges), has_sql=False),
}


def measured(feature: Feature, n: int) -> list[tuple[float, float] | None]:
    """Seconds and peak MB through the CLI, the stock shell and Python."""
    inputs = list(map(str, feature.inputs(n)))
    command = [SQLSSJ, *shlex.split(feature.command)]
    command += ["--set", f"input={inputs[0]}"] if feature.function == "sql" else inputs
    for name, value in feature.options.items():
        command += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    cli = process([*command, *feature.output], codes=(0, 1))
    call = feature.call.format(inputs=inputs, options=feature.options, out=repr(str(OUT)))
    python = process([sys.executable, "-c", _PYTHON.format(function=feature.function, call=call)])
    shell = None
    if feature.has_sql:
        script = OUT.with_name("job.sql")
        script.write_text(process([*command, "--sql"], codes=(0, 1)).stdout)
        run = process([DUCKDB, "-csv", "-cmd", f".output {OUT.with_suffix('.csv')}", "-f", script])
        shell = run.seconds, run.peak_mb
    return [(cli.seconds, cli.peak_mb), shell, (float(python.stdout), python.peak_mb)]


def rows(names: list[str]):
    for name in names:
        feature = FEATURES[name]
        small, large, larger = (
            measured(feature, n) for n in (1000, feature.size, 10 * feature.size)
        )
        for interface, *runs in zip(
            ("CLI", "SQL file", "Python"), small, large, larger, strict=True
        ):
            if runs[0]:
                yield [
                    name,
                    interface,
                    feature.size,
                    *(seconds for seconds, _ in runs),
                    *(mb for _, mb in runs[1:]),
                ]


if __name__ == "__main__":
    columns = [
        "feature",
        "through",
        "1x",
        "s at 1,000",
        "s at 1x",
        "s at 10x",
        "MB at 1x",
        "MB at 10x",
    ]
    table("Every feature through every interface", columns, rows(sys.argv[1:] or list(FEATURES)))
