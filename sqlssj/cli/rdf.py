"""`sqlssj rdf load`, `convert`, `info` and `query`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import sqlssj
from sqlssj.cli import render
from sqlssj.cli.options import Common, assignments, new_app, with_common
from sqlssj.store.layouts import FORMATS, PARTITIONS, SCHEMAS

if TYPE_CHECKING:
    from sqlssj.store.results import QueryResult
    from sqlssj.store.store import Store

app = new_app(help="Load RDF, query it with SPARQL, and compare ways to store it.")

_ONLY_RESOURCES = [name for name in Common.__annotations__ if name not in ("threads", "memory")]
Destination = Annotated[Path, Option("--store", metavar="DIR", help="The store's folder.")]
Schema = Annotated[
    str | None,
    Option(metavar="|".join(SCHEMAS), help="One table, a table a predicate, or one a class."),
]
Partitioning = Annotated[
    str | None, Option(metavar="|".join(PARTITIONS), help="How tables are split into files.")
]
Format = Annotated[str | None, Option(metavar="|".join(FORMATS), help="The files' format.")]
Replace = Annotated[bool, Option("--replace", help="Replace the store that is there.")]


@app.command()
@with_common(without=_ONLY_RESOURCES)
def load(
    files: Annotated[list[str], Argument(metavar="FILE...", help="RDF files, folders or globs.")],
    store: Destination,
    common: Common,
    schema: Schema = None,
    partition: Partitioning = None,
    format: Format = None,
    graph: Annotated[
        str | None, Option(metavar="IRI", help="The graph for triples that name none.")
    ] = None,
    syntax: Annotated[
        str | None,
        Option(metavar="nt|nq|ttl|trig|rdf|jsonld", help="Default: by each file's extension."),
    ] = None,
    base: Annotated[
        str | None, Option(metavar="IRI", help="For relative IRIs. Default: each file's own.")
    ] = None,
    add: Annotated[bool, Option("--add", help="Add to the store that is there.")] = False,
    replace: Replace = False,
) -> None:
    """Load RDF files into a store. The default layout is st, predicate, parquet."""
    loaded = sqlssj.load_rdf(
        files, store, schema=schema, partition=partition, format=format, graph=graph,
        syntax=syntax, base=base, add=add, replace=replace, threads=common.threads,
        memory=common.memory, progress=sys.stderr.isatty(),
    )  # fmt: skip
    _report(loaded, store)


@app.command()
@with_common(without=_ONLY_RESOURCES)
def convert(
    source: Annotated[Path, Argument(metavar="STORE", help="The store to read.")],
    store: Destination,
    common: Common,
    schema: Schema = None,
    partition: Partitioning = None,
    format: Format = None,
    replace: Replace = False,
) -> None:
    """Write a store in another layout, without parsing again. What is not chosen stays."""
    with sqlssj.open_store(source, threads=common.threads, memory=common.memory) as opened:
        converted = opened.convert(
            store, schema=schema, partition=partition, format=format, replace=replace
        )
    _report(converted, store)


@app.command()
def info(
    store: Annotated[Path, Argument(metavar="STORE", help="A store's folder.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every file.")] = False,
) -> None:
    """Show a store's layout and the size of its tables."""
    with sqlssj.open_store(store) as opened:
        files = opened.partitions()
        if as_json:
            facts = {**vars(opened.layout), "triples": opened.triples, "bytes": opened.bytes}
            print(json.dumps({**facts, "files": [each._asdict() for each in files]}, indent=1))
            return
        print(_summary(opened, store))
    tables = {each.table: [other for other in files if other.table == each.table] for each in files}
    rows = [
        (name, len(parts), f"{sum(p.rows for p in parts):,}", f"{sum(p.bytes for p in parts):,}")
        for name, parts in tables.items()
    ]
    columns = ["table", "files", "rows", "bytes"]
    render.show_table(columns, rows, numeric=columns[1:])


@app.command()
@with_common(without=["read"], writes_table=False)
def query(
    store: Annotated[str, Argument(metavar="STORE_OR_FILE", help="A store, or an RDF file.")],
    query: Annotated[str, Argument(metavar="QUERY", help="A file of SPARQL, or SPARQL.")],
    common: Common,
    results: Annotated[
        str | None,
        Option(metavar="json|xml|csv|tsv", help="A W3C format; for a graph, also nt or ttl."),
    ] = None,
    bind: Annotated[
        list[str] | None,
        Option(metavar="NAME=TERM", help='A variable\'s value: <iri>, "text"@en, 42 or text.'),
    ] = None,
    base: Annotated[str | None, Option(metavar="IRI", help="For relative IRIs.")] = None,
    default_graph: Annotated[
        str | None, Option(metavar="IRI", help="Match this named graph outside GRAPH.")
    ] = None,
    union_graph: Annotated[
        bool, Option("--union-graph", help="Match all graphs, merged, outside GRAPH.")
    ] = False,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Stop after this.")] = None,
    count: Annotated[bool, Option("--count", help="Print the number of rows.")] = False,
) -> None:
    """Run a SPARQL 1.1 query."""
    from sqlssj.store.bindings import typed_term

    bindings = {name: typed_term(text) for name, text in assignments(bind, "--bind").items()}
    options: dict[str, Any] = dict(common.run_options())
    threads, memory = options.pop("threads"), options.pop("memory")
    with sqlssj.open_store(store, cache=False, threads=threads, memory=memory) as opened:
        result = opened.query(
            query, bindings=bindings, base=base, default_graph=default_graph,
            union_graph=union_graph, timeout=timeout, **options,
        )  # fmt: skip
        _show(result, common, results or ("json" if common.json else None), count)


def _show(result: "QueryResult", common: Common, results: str | None, count: bool) -> None:
    if common.sql or common.parts or (count and not common.output):
        return render.show(result, common, count)
    if common.output:
        rows = result.write(common.output, results)
        render.note(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {common.output}.")
        if count:
            print(rows)
    elif results or result.is_graph:
        _print_document(result, results or "nt")
    elif result.form == "ASK":
        print(str(bool(result)).lower())
    else:
        return render.show(result, common)
    if common.stats:
        render.show_stats(result.stats)


def _print_document(result: "QueryResult", results: str) -> None:
    with tempfile.TemporaryDirectory(prefix="sqlssj-") as folder:
        result.write(file := Path(folder, "results"), results)
        with file.open("rb") as lines:
            if sys.stdout.isatty():
                for line in lines:
                    fields = line.decode().rstrip("\r\n").split("\t")
                    print("\t".join(map(render.printable, fields)))
            else:
                shutil.copyfileobj(lines, sys.stdout.buffer)
        sys.stdout.flush()


def _summary(store: "Store", name: Path) -> str:
    size = f"{store.bytes / 1e6:,.1f} MB" if store.bytes >= 1e6 else f"{store.bytes / 1e3:.0f} kB"
    triples = f"{store.triples:,} {'triple' if store.triples == 1 else 'triples'}"
    return render.printable(f"{name} holds {triples} in {size}, as {store.layout}.")


def _report(store: "Store", name: Path) -> None:
    with store:
        render.note(_summary(store, name))
