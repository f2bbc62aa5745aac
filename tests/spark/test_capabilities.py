"""Each capability returns on a cluster what it returns locally."""

import random
from collections import Counter

import polars as pl
import pytest

import sqlssj
from sqlssj.engine.step_files import source_path
from sqlssj.similarity.algorithms import ALGORITHMS
from tests.in_process import stand_in
from tests.splitting import SplittingRunner

QUERIES = sorted(source_path("rdf/workload").glob("*.rq"))
STAR = """PREFIX dc: <http://purl.org/dc/elements/1.1/> PREFIX dcterms: <http://purl.org/dc/terms/>
SELECT ?s { ?s dc:title ?title; dcterms:issued ?year; dc:creator ?author }"""


def bag(result):
    return Counter(map(repr, result.pl().rows()))


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    chance, rows = random.Random(1), []
    for _ in range(1100):
        words = [f"w{int(chance.random() ** 2 * 3000)}" for _ in range(chance.randint(3, 9))]
        rows += [" ".join(words), " ".join(words[chance.randint(0, 2) :])]
    chance.shuffle(rows)
    file = tmp_path_factory.mktemp("texts") / "texts.parquet"
    pl.DataFrame({"text": rows}).write_parquet(file)
    return file


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """A source with one heavy key and some NULL ones, and a target that differs a little."""
    folder = tmp_path_factory.mktemp("tables")
    source = pl.select(id=pl.int_range(6000)).with_columns(
        user=pl.when(pl.col.id % 2 == 0).then(7).when(pl.col.id % 97 > 0).then(pl.col.id),
        amount=pl.col.id % 13,
    )
    target = source.filter(pl.col.id % 10 != 3).with_columns(
        amount=pl.col.amount + (pl.col.id % 50 == 1)
    )
    source.write_parquet(folder / "source.parquet")
    target.write_parquet(folder / "target.parquet")
    return folder / "source.parquet", folder / "target.parquet"


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stores")
    triples = sqlssj.generate_rdf(folder / "triples.nt", triples=4000)
    with (
        sqlssj.load_rdf(triples, folder / "subject", partition="subject") as by_subject,
        by_subject.convert(folder / "horizontal", schema="st", partition="horizontal") as other,
    ):
        yield by_subject, other


def test_join(cluster, texts):
    expected = bag(sqlssj.join(texts, threshold=0.7))
    assert len(expected) > 500
    assert bag(sqlssj.join(texts, threshold=0.7, **cluster)) == expected


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_named_algorithms(cluster, texts, algorithm):
    few = pl.read_parquet(texts).sort("text").head(150)
    expected = bag(sqlssj.join(few, threshold=0.7))
    assert expected
    assert bag(sqlssj.join(few, threshold=0.7, algorithm=algorithm, **cluster)) == expected


@pytest.mark.parametrize(
    "job",
    [
        lambda texts, **on: sqlssj.join(texts, texts, threshold=0.8, measure="containment", **on),
        lambda texts, **on: sqlssj.join(texts, threshold=0.6, top_k=1, **on),
        lambda texts, **on: sqlssj.join(texts, threshold=0.8, tokens="qgram:3", **on),
        lambda texts, **on: sqlssj.dedupe(texts, threshold=0.7, **on),
    ],
    ids=["two tables", "top k", "q-grams", "dedupe"],
)
def test_other_similarity_jobs(monkeypatch, texts, job):
    stand_in(monkeypatch, 3)
    assert bag(job(texts, engine="spark")) == bag(job(texts))


@pytest.mark.parametrize(
    "rule",
    ["source.user = target.user", "source.id = target.id AND source.amount >= target.amount"],
)
def test_accuracy(cluster, tables, rule):
    local, spread = (sqlssj.accuracy(*tables, rule=rule, **on) for on in ({}, cluster))
    assert 0 < local.miss < local.total
    assert (spread.total, spread.miss, bag(spread)) == (local.total, local.miss, bag(local))


@pytest.mark.parametrize("options", [{"key": "id"}, {"whole_rows": True}], ids=["key", "no key"])
def test_diff(cluster, tables, options):
    local, spread = (sqlssj.diff(*tables, **options, **on) for on in ({}, cluster))
    assert local.missing
    for count in ("same", "changed", "missing", "extra", "columns"):
        assert spread.to_dict()[count] == local.to_dict()[count]
    assert bag(spread) == bag(local)


@pytest.mark.parametrize("query", QUERIES, ids=lambda file: file.stem)
def test_sparql_plans(monkeypatch, stores, query):
    stand_in(monkeypatch, 3)
    for store in stores:
        assert bag(store.query(query, engine="spark")) == bag(store.query(query))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p ORDER BY DESC(?n) ?p",
        "SELECT DISTINCT (SHA384(STR(?c)) AS ?h) { ?s a/a?/^a? ?c } ORDER BY ?h LIMIT 20",
    ],
    ids=["groups", "path and Python function"],
)
def test_sparql_keeps_its_order(cluster, stores, query):
    expected = stores[1].query(query).pl().rows()
    assert len(expected) > 5
    assert stores[1].query(query, **cluster).pl().rows() == expected


def test_a_star_on_a_subject_partitioned_store_is_joined_in_place(cluster, stores):
    plans = []
    for store in stores:
        result = store.query(STAR, **cluster)
        assert bag(result) == bag(store.query(STAR)) != {}
        plans.append([move.plan for step in result.stats.steps for move in step.traffic.values()])
    assert plans[0][0] == "in place"
    assert plans[1][0] != "in place"


def test_walks_over_a_stored_graph(cluster, tmp_path):
    chance = random.Random(2)
    pairs = [(f"v{chance.randrange(200)}", f"v{chance.randrange(200)}") for _ in range(1500)]
    edges = pl.DataFrame(pairs, ["source", "target"], orient="row")
    sqlssj.build_graph(edges, store := tmp_path / "graph", undirected=True)
    rules = {"steps": 6, "walks_per_vertex": 3, "p": 0.5, "q": 2, "seed": 5}
    local, spread = (sqlssj.walk(store, **rules, **on) for on in ({}, cluster))
    assert spread.pl().equals(local.pl())
    assert (local.count(), spread.stats.plan["tasks"] > 1) == (600, True)


def test_edges_and_starts_may_be_dataframes(spark):
    edges, starts = pl.DataFrame({"a": [1, 2, 3, 3], "b": [2, 3, 1, 2]}), pl.DataFrame({"id": [3]})
    given = [spark.createDataFrame(each.to_arrow()) for each in (edges, starts)]
    spread = sqlssj.walk(given[0], starts=given[1], steps=9, spark=spark).spark()
    assert (
        list(map(tuple, spread.collect())) == sqlssj.walk(edges, starts=starts, steps=9).pl().rows()
    )


@pytest.mark.parametrize("partitions", [1, 2, 7])
def test_plans_are_right_on_any_number_of_partitions(partitions, texts, tables, stores):
    for job in (
        lambda **on: sqlssj.join(texts, threshold=0.7, **on),
        lambda **on: sqlssj.accuracy(*tables, rule="source.user = target.user", **on),
        lambda **on: sqlssj.diff(*tables, key="id", **on),
        lambda **on: stores[1].query(STAR, **on),
    ):
        assert bag(job(engine=SplittingRunner(partitions))) == bag(job()) != {}


def test_dataframes_go_in_and_out(spark, texts):
    frame = spark.read.parquet(str(texts)).distinct().selectExpr("text", "text AS name")
    local = sqlssj.join(frame.toArrow(), on="text", id="name", threshold=0.7)
    pairs = sqlssj.join(frame.repartition(3), on="text", id="name", threshold=0.7, spark=spark)
    found = {(frozenset(row[:2]), row[2]) for row in pairs.spark().collect()}
    assert found == {(frozenset(row[:2]), row[2]) for row in local.pl().rows()} != set()


def test_the_command_line_writes_parts_and_shows_the_shuffle(spark, cli, texts, tmp_path):
    parts = tmp_path / "the pairs"
    done = cli("join", texts, "--threshold", 0.9, "--engine", "spark", "--parts", parts, "--stats")
    assert done.code == 0
    assert "shuffle by" in done.err
    written = sqlssj.sql("FROM pairs", table={"pairs": parts})
    assert bag(written) == bag(sqlssj.join(texts, threshold=0.9))


def test_the_forecast_is_what_a_cluster_moves(cluster, tables):
    """Spark's bytes are compressed, and small blocks carry a header each."""
    jobs = [sqlssj.accuracy(*tables, rule="source.user = target.user", stats=True, **cluster)]
    [workers] = {count for step in jobs[0].stats.steps for count in step.traffic}
    jobs.append(sqlssj.accuracy(*tables, rule="source.user = target.user", workers=workers))
    measured, forecast = (job.stats.traffic(workers) for job in jobs)
    assert measured.shuffled_rows == forecast.shuffled_rows > 0
    assert measured.broadcast_rows == forecast.broadcast_rows
    assert forecast.shuffled_bytes / 10 < measured.shuffled_bytes < forecast.shuffled_bytes * 2
