import gzip
import json
import uuid
from collections import Counter
from datetime import date, datetime
from decimal import Decimal

import duckdb
import numpy as np
import polars
import pyarrow
import pyarrow.parquet
import pytest
from scipy.stats import chi2_contingency, chisquare

import sqlssj
from tests.graph.oracles import neighbours, path_chances, random_edges, table


def paths(edges, **options):
    source = table(edges) if isinstance(edges, list) else edges
    return sqlssj.walk(source, **options).arrow()["path"].to_pylist()


def test_a_triangle_gives_the_same_walks_on_one_thread_and_two():
    triangle = [("a", "b"), ("b", "c"), ("c", "a")]
    options = {"seed": 7, "undirected": True, "walks_per_vertex": 5000, "steps": 80}
    one, two = (sqlssj.walk(table(triangle), threads=n, **options).arrow() for n in (1, 2))
    assert one.equals(two)
    assert not one.equals(sqlssj.walk(table(triangle), **options | {"seed": 8}).arrow())


def test_a_dead_end_ends_the_walk_without_padding(engine):
    assert paths([("a", "b"), ("b", "c")], steps=5, start="a", engine=engine) == [["a", "b", "c"]]


def test_steps_counts_edges(engine):
    walked = paths([("a", "b")], steps=3, start="a", undirected=True, engine=engine)
    assert walked == [["a", "b", "a", "b"]]
    assert paths([("a", "b")], steps=0, engine=engine) == [["a"], ["b"]]


def test_node2vec_goes_back_by_q_on_a_path():
    edges = [("a", "b"), ("b", "c")]
    walked = paths(edges, steps=2, start="a", q=0.7, undirected=True, walks_per_vertex=50_000)
    assert sum(path[2] == "a" for path in walked) / 50_000 == pytest.approx(0.7 / 1.7, abs=0.008)


def test_weights_of_one_and_three_give_three_in_four(engine):
    edges = [("a", "b", 1), ("a", "c", 3)]
    walked = paths(edges, start="a", weight="weight", walks_per_vertex=50_000, engine=engine)
    assert sum(path[1] == "c" for path in walked) / 50_000 == pytest.approx(0.75, abs=0.008)


@pytest.mark.parametrize("undirected", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"p": 0.5, "q": 2},
        {"p": 4, "q": 0.25},
        {"p": 0.05, "q": 0.3},
        {"p": 0.2},
        {"stop": 0.3},
        {"restart": 0.25},
        {"p": 0.3, "q": 3, "stop": 0.1, "restart": 0.2},
    ],
    ids=str,
)
def test_whole_paths_follow_their_exact_distribution(rules, weighted, undirected):
    edges, walks = random_edges(1, 9, 45, weighted), 60_000
    chances = path_chances(neighbours(edges, undirected), 0, 3, **rules)
    options = {"undirected": undirected, "weight": "weight" if weighted else None, **rules}
    frame = sqlssj.walk(table(edges), steps=3, start=0, walks_per_vertex=walks, **options).pl()
    seen = {tuple(path): count for path, count in frame.group_by("path").len().iter_rows()}
    assert len(chances) > 20
    assert seen.keys() <= chances.keys()
    observed, expected = Counter(), Counter()
    for path, chance in chances.items():
        cell = path if chance * walks >= 10 else "rare"
        observed[cell] += seen.get(path, 0)
        expected[cell] += chance * walks
    assert chisquare(list(observed.values()), list(expected.values())).pvalue > 0.001


def test_draws_are_independent_between_steps_walks_and_seeds():
    clique = table([(a, b) for a in range(8) for b in range(8)])
    one, other = (
        np.array(paths(clique, steps=50, walks_per_vertex=500, seed=seed))[:, 1:] for seed in (0, 1)
    )
    pairs = [
        (one[:, :-1], one[:, 1:]),
        (one[:-1], one[1:]),
        (one[:-1, 1:], one[1:, :-1]),
        (one, other),
    ]
    for first, second in pairs:
        counts = np.bincount((first * 8 + second).ravel()).reshape(8, 8)
        assert chi2_contingency(counts).pvalue > 0.001


@pytest.mark.parametrize("weighted", [False, True])
def test_the_order_of_rows_does_not_matter(weighted, engine):
    edges = random_edges(1, 200, 3000)
    if weighted:
        edges = [(*edge, 0.1 * 1.01**place) for place, edge in enumerate(edges)]
    options = {"weight": "weight" if weighted else None, "undirected": True, "q": 2, "steps": 9}
    shuffled = [edges[place] for place in np.random.default_rng(0).permutation(len(edges))]
    assert paths(shuffled, engine=engine, **options) == paths(edges, **options)


def test_walks_go_round_the_starts_and_more_walks_extend_fewer():
    edges = random_edges(2, 30, 200)
    few, more = (paths(edges, start=[5, 2, 5], walks_per_vertex=n, steps=6) for n in (2, 4))
    assert [path[0] for path in few] == [5, 2, 5, 5, 2, 5]
    assert more[:6] == few


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "naïve 'x' \"y\"", ""],
        [-5, 0, 2**63 - 1],
        [0.5, 1e300],
        [Decimal("1.10"), Decimal("2.25")],
        [date(2024, 2, 29), date(1, 1, 1)],
        [datetime(2024, 1, 2, 3, 4, 5, 6), datetime(2024, 1, 2)],
        [b"\x00\xff", b"a"],
        [False, True],
        [uuid.UUID(int=1), uuid.UUID(int=2**127)],
        [{"kind": "user", "n": 1}, {"kind": "item", "n": 1}],
    ],
    ids=lambda ids: type(ids[0]).__name__,
)
def test_ids_come_back_as_given(ids, tmp_path):
    ring = list(zip(ids, [*ids[1:], ids[0]], strict=True))
    assert paths(ring, start=[ids[0]], steps=len(ids)) == [[*ids, ids[0]]]
    sqlssj.walk(table(ring), start=[ids[0]], steps=1).write(tmp_path / "walks.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "walks.parquet")["path"].to_pylist() == [ids[:2]]


def test_every_output_holds_the_same_walks(tmp_path):
    edges = [(f"v{a}", f"é{b}") for a, b in random_edges(4, 40, 200)]
    walks = sqlssj.walk(table(edges), steps=5, undirected=True, walks_per_vertex=3)
    rows = walks.arrow()
    assert rows["walk_id"].to_pylist() == list(range(walks.count()))
    assert pyarrow.Table.from_batches(walks.batches()).equals(rows)
    for name in ("w.parquet", "w.txt", "w.txt.gz", "w.jsonl"):
        assert walks.write(tmp_path / name) == len(rows)
    assert polars.read_parquet(tmp_path / "w.parquet").equals(walks.pl())
    text = (tmp_path / "w.txt").read_text(encoding="utf-8")
    assert [line.split(" ") for line in text.splitlines()] == rows["path"].to_pylist()
    assert gzip.decompress((tmp_path / "w.txt.gz").read_bytes()).decode() == text
    lines = (tmp_path / "w.jsonl").read_text(encoding="utf-8").splitlines()
    assert list(map(json.loads, lines)) == rows.to_pylist()
    columns, first = walks.head(2)
    assert columns == [("walk_id", "BIGINT"), ("path", "VARCHAR[]")]
    assert [row[0] for row in first] == ["0", "1"]


@pytest.mark.parametrize("name", ["New York", "a\nb", "a\u00a0b", ""])
def test_text_refuses_an_id_that_is_not_one_word(name, tmp_path):
    (tmp_path / "w.txt").write_text("earlier")
    with pytest.raises(sqlssj.UsageError, match="one word"):
        sqlssj.walk(table([(name, "b")])).write(tmp_path / "w.txt")
    assert (tmp_path / "w.txt").read_text() == "earlier"


def test_a_callers_connection_is_left_as_it_was():
    con = duckdb.connect()
    con.execute("SET preserve_insertion_order = false")
    settings = con.sql("FROM duckdb_settings()").fetchall()
    edges = random_edges(5, 50, 300, weighted=True)
    assert paths(edges, weight="weight", connection=con) == paths(edges, weight="weight")
    assert sqlssj.ppr(table(edges), source=0, walks=100, connection=con).count()
    assert con.sql("SHOW ALL TABLES").fetchall() == []
    assert con.sql("FROM duckdb_settings()").fetchall() == settings


@pytest.mark.parametrize(
    "options",
    [
        {"steps": -1}, {"steps": 2.5}, {"steps": 10**7}, {"steps": None, "stop": 0.5}, {"p": 0},
        {"q": float("nan")}, {"stop": 1.5}, {"restart": -0.1}, {"walks_per_vertex": 0},
        {"blocks": 0}, {"straggler": 2}, {"seed": 2**64},
    ],
    ids=str,
)  # fmt: skip
def test_a_bad_option_is_named(options):
    with pytest.raises(sqlssj.UsageError, match="--" + next(iter(options)).replace("_", "-")):
        sqlssj.walk(table([(1, 2)]), **options)
