"""`sqlssj rdf generate`, `bench` and `rank`."""

import json
import sys
import textwrap
from dataclasses import replace as changed
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import sqlssj
from sqlssj.cli.options import Common, new_app, with_common
from sqlssj.cli.render import note, on_screen, printable, show_table
from sqlssj.store.layouts import FORMATS, PARTITIONS, SCHEMAS

if TYPE_CHECKING:
    from sqlssj.lab.findings import Ranking

app = new_app()

_SCREEN_FILE = Path("timings.csv")
_TEXT_WIDTH = 100
Names = list[str] | None
Queries = Annotated[Names, Option(metavar="NAME,...", help="Only these queries.")]


def _all_but(*kept: str) -> list[str]:
    return [name for name in Common.__annotations__ if name not in kept]


@app.command()
def generate(
    triples: Annotated[str, Option(metavar="N", help="How many, such as 50000, 50k or 10M.")],
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same data.")] = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A .nt or .nt.gz file.")
    ] = None,
) -> None:
    """Generate a bibliography as N-Triples.

    It has SP2Bench's vocabulary and kinds of skew, but this is not the SP2Bench generator.
    """
    if output:
        note(f"Wrote {sqlssj.generate_rdf(output, triples=triples, seed=seed)}.")
    else:
        from sqlssj.lab.generator import chunks

        sys.stdout.buffer.writelines(chunks(triples, seed))
        sys.stdout.buffer.flush()


@app.command()
@with_common(without=_all_but("output", "json", "threads", "memory"))
def bench(
    data: Annotated[list[str], Argument(metavar="DATA...", help="RDF files, or a store.")],
    common: Common,
    queries: Annotated[
        Names, Option(metavar="DIR", help="A folder of .rq files, or one. Default: our workload.")
    ] = None,
    query: Queries = None,
    schema: Annotated[Names, Option(metavar=",".join(SCHEMAS), help="Default: all.")] = None,
    partition: Annotated[Names, Option(metavar=",".join(PARTITIONS), help="Default: all.")] = None,
    format: Annotated[Names, Option(metavar=",".join(FORMATS), help="Default: all.")] = None,
    layout: Annotated[
        Names, Option(metavar="NAME,...", help="Only these layouts, such as vt-subject-orc.")
    ] = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="The data's name in the rows. Default: its size.")
    ] = None,
    warmup: Annotated[int, Option(metavar="N", help="Untimed runs of each query.")] = 1,
    repeats: Annotated[int, Option(metavar="N", help="Timed runs of each query.")] = 3,
    timeout: Annotated[float, Option(metavar="SECONDS", help="The limit on one run.")] = 60,
    workers: Annotated[
        int, Option(metavar="N", help="Work out skew and shuffle volume for so many workers.")
    ] = 4,
    replace: Annotated[bool, Option("--replace", help="Discard the output's rows.")] = False,
) -> None:
    """Time queries on layouts, and check that all give the same answers.

    Run it again with the same -o FILE to resume, or to add layouts, repeats or datasets.
    On a terminal, that file is timings.csv by default.
    """
    output = _SCREEN_FILE if on_screen(common) else common.output
    done = sqlssj.bench_rdf(
        data, output=output, queries=queries, query=query, schema=schema, partition=partition,
        format=format, layout=layout, dataset=dataset, warmup=warmup, repeats=repeats,
        timeout=timeout, workers=workers, replace=replace, threads=common.threads,
        memory=common.memory, progress=sys.stderr.isatty(),
    )  # fmt: skip
    if common.json:
        print(done.timings.write_json())
    elif not output:
        sys.stdout.write(done.timings.write_csv())
    if output:
        note(f"{len(done.timings):,} runs are in {output}. Rank them with `sqlssj rdf rank`.")
    if done.disagreements:
        raise Exit(1)


@app.command()
@with_common(without=_all_but("json", "read"))
def rank(
    timings: Annotated[
        list[str],
        Argument(metavar="TIMINGS...", help="Tables of schema, partition, format, query, seconds."),
    ],
    common: Common,
    dataset: Annotated[Names, Option(metavar="NAME,...", help="Only these datasets.")] = None,
    query: Queries = None,
    ties: Annotated[bool, Option(help="Whether times within the noise tie.")] = True,
    tolerance: Annotated[
        float, Option(metavar="SHARE", help="Times this close tie, however steady they are.")
    ] = 0.05,
    top: Annotated[int, Option(metavar="K", help="Conformance tests the best K layouts...")] = 3,
    worst: Annotated[
        int | None, Option(metavar="H", help="...against a query's worst H. Default: half.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write all findings, with plots.")
    ] = None,
) -> None:
    """Rank layouts by their timings, explain the gaps, and recommend one."""
    overridden = common.inputs(timings=timings[0])["timings"]
    source = changed(overridden, source=timings) if common.read else timings
    ranking = sqlssj.rank_layouts(
        source, dataset=dataset, query=query, ties=ties, tolerance=tolerance, top=top,
        worst=worst, report=report,
    )  # fmt: skip
    if common.json:
        print(json.dumps(ranking.to_dict(), indent=1))
    else:
        _show(ranking)
    if report:
        note(f"Wrote {report}.")


def _show(ranking: "Ranking") -> None:
    from sqlssj.lab.summary import sections
    from sqlssj.report import Grid, Text

    for section in (each for each in sections(ranking) if each.blocks):
        print(printable(f"== {section.heading} =="))
        for block in section.blocks:
            match block:
                case Text(text, code=True):
                    print(printable(text))
                case Text(text):
                    print(printable(textwrap.fill(text, _TEXT_WIDTH)))
                case Grid(columns, rows, caption, numeric):
                    if caption:
                        print(printable(textwrap.fill(caption, _TEXT_WIDTH)))
                    show_table(columns, rows, list(numeric))
            print()
