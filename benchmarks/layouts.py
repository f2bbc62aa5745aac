"""The layout lab on DuckDB, beside the Spark study (Ragab et al.).

    python benchmarks/layouts.py [50k] [1M] [10M] [sp2bench] [study]

The first four sections measure, and leave their rows in the work folder. `study` measures nothing:
it sets the rows that are there beside the study's. With no argument, all run.
"""

import sys
from functools import partial

import polars as pl
from harness import SHARED, SQLSSJ, WORK, cached, process, table, unpacked

import sqlssj
from sqlssj.lab import summary
from sqlssj.lab.comparison import geometric_mean
from sqlssj.report import Grid

STUDY = SHARED / "data/spark-timings/sp2bench.csv"
SP2BENCH = SHARED / "data/sp2bench"
ROWS = WORK / "layouts"
GRID_SECONDS = 300
ORC_OVER_PARQUET = 3
SCHEMAS_ONLY = ["--partition", "predicate", "--format", "parquet"]  # the default of `rdf load`
# The study's queries, less Q4, whose time goes into its 2.6 million answers on any layout.
STUDY_QUERIES = "q1,q2,q3a,q5a,q6,q7,q8,q9,q10,q11"


def generated(size):
    return cached(f"generated-{size}.nt", partial(sqlssj.generate_rdf, triples=size))


def measure(name, data, *options, target=None):
    """Runs `rdf bench`, which exits with 1 if layouts disagree, and gives its findings."""
    ROWS.mkdir(parents=True, exist_ok=True)
    file = ROWS / f"{name}.csv"
    command = [SQLSSJ, "rdf", "bench", data, "-o", file, "--dataset", name, "--replace", *options]
    run = process(command, limit=1200)
    found = sqlssj.rank_layouts(file).datasets[name]
    rows = [
        ("options", f"`{' '.join(map(str, options)).replace(str(SP2BENCH), 'sp2bench')}`", ""),
        ("layouts, all with the same answers", len(found.layouts), ""),
        ("queries", len(found.queries), ""),
        ("queries on a layout that did not finish", found.layouts["failures"].sum(), ""),
        ("seconds, whole command", run.seconds, f"under {target}" if target else ""),
        ("peak MB", run.peak_mb, ""),
    ]
    times = found.cells.pivot("format", index=["schema", "partition", "query"], values="seconds")
    for format in [each for each in ("orc", "hive", "csv", "avro") if each in times]:
        ratio = times.select(geometric_mean(pl.col(format) / pl.col("parquet"))).item()
        limit = f"at most {ORC_OVER_PARQUET}" if format == "orc" else ""
        rows.append((f"{format} over parquet, geometric mean", ratio, limit))
    table(f"Layouts at {name}", ["", "measured", "target"], rows)
    return found


def show(title, blocks):
    for grid in (each for each in blocks if isinstance(each, Grid)):
        table(title, grid.columns, grid.rows)


def explain(name, found):
    widest = found.gaps.filter(pl.int_range(pl.len()).over("dimension") < 4)
    exceptions = found.dependencies.filter(pl.col("given") != "query")
    show(f"{name}: the best layouts", summary.layouts(found, 5))
    show(f"{name}: where the winner depends on another choice", summary.dependencies(exceptions))
    show(f"{name}: mean cost of a query", summary.costs(found))
    show(f"{name}: share of the gaps of 2x or more in which a cost grew", summary.causes(found))
    show(f"{name}: the widest gaps", summary.gaps(widest))


def by_schema(name, found):
    """Milliseconds of each query on each schema, with its joins."""
    text = pl.format(
        "{} ({})", (pl.col("seconds") * 1000).round().cast(int), pl.col("joins").cast(int)
    )
    cells = found.cells.with_columns(text=text.fill_null("did not finish"))
    times = cells.pivot("schema", index="query", values="text").select("query", "vt", "pt", "st")
    table(f"{name}: milliseconds (joins)", times.columns, times.rows())


def small_grid():
    measure("50k", generated("50k"), "--repeats", 3, target=GRID_SECONDS)


def large_grid():
    found = measure("1M", generated("1M"), "--repeats", 3, "--timeout", 20)
    explain("1M", found)
    moved = found.cells.group_by("schema", "partition").agg(pl.col("shuffle_bytes").mean() / 1e6)
    moved = moved.sort("schema", "partition").pivot("partition", index="schema")
    table("1M: mean MB that a query shuffles on 4 workers", moved.columns, moved.rows())


def schemas():
    found = measure("10M", generated("10M"), *SCHEMAS_ONLY, "--repeats", 3, "--timeout", 30)
    by_schema("10M", found)
    explain("10M", found)


def original_queries():
    data = unpacked("sp2bench/sp2b-1M.nt.gz")
    queries = ["--queries", SP2BENCH / "queries", "--query", STUDY_QUERIES]
    found = measure("sp2bench", data, *SCHEMAS_ONLY, *queries, "--repeats", 3, "--timeout", 20)
    expected = pl.read_csv(SP2BENCH / "expected-counts.tsv", separator="\t")
    counts = pl.read_csv(ROWS / "sp2bench.csv").join(expected, on="query")
    if len(wrong := counts.filter(pl.col("rows") != pl.col("1M"))):
        raise RuntimeError(f"wrong counts: {wrong.select('schema', 'query', 'rows')}")
    by_schema("SP2Bench's own data and queries at 1M", found)


def study():
    """Scores as the study has them: with no ties, on the queries that every layout finished."""
    files = [file for name in SECTIONS if (file := ROWS / f"{name}.csv").exists()]
    sources = [("Spark", STUDY), *(("DuckDB", file) for file in files)]
    scores = {
        f"{engine} {name}": dict(found.scores.select("option", "common_score").rows())
        for engine, file in sources
        for name, found in sqlssj.rank_layouts(file, ties=False).datasets.items()
    }
    options = dict.fromkeys(option for each in scores.values() for option in each)
    rows = [
        [option, *(f"{each[option]:.2f}" if option in each else "" for each in scores.values())]
        for option in options
    ]
    table("Rank scores, with ties off", ["option", *scores], rows)
    if sizes := [file for file in files if file.stem != "sp2bench"]:
        ranking = sqlssj.rank_layouts(sizes, report=ROWS / "report.html")
        show("Coherence across sizes", summary.coherence(ranking))


SECTIONS = {
    "50k": small_grid,
    "1M": large_grid,
    "10M": schemas,
    "sp2bench": original_queries,
    "study": study,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"No section {unknown.pop()}. Choose from: {', '.join(SECTIONS)}.")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
