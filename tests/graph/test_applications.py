import numpy as np
import pytest

import sqlssj
from tests.conftest import ROOT
from tests.graph import oracles
from tests.graph.oracles import neighbours, random_edges, table


def assert_calibrated(estimates, errors, truths):
    """Every estimate is within its error, and the errors are not far too wide either."""
    scores = (np.array(estimates) - np.array(truths)) / np.array(errors)
    assert abs(scores).max() < 5
    assert 0.5 < np.sqrt(np.mean(scores**2)) < 1.5


@pytest.mark.parametrize("weighted", [False, True])
def test_ppr_of_many_sources_matches_power_iteration(weighted, engine):
    edges, sources = random_edges(1, 40, 150, weighted), [0, 1, 5, 39]
    weight = "weight" if weighted else None
    rows = sqlssj.ppr(table(edges), source=sources, weight=weight, engine=engine).pl()
    truth = {source: oracles.pagerank(neighbours(edges), [source]) for source in sources}
    assert rows.filter(source=39).rows()[0][:3] == (39, 39, 1)  # a dead end
    reached = {(s, v) for s in sources for v, score in truth[s].items() if score > 1e-4}
    assert reached <= set(rows["source", "vertex"].iter_rows())
    truths = [truth[source][vertex] for source, vertex in rows["source", "vertex"].iter_rows()]
    assert_calibrated(rows["score"], rows["standard_error"], truths)


@pytest.mark.parametrize("sources", [[0, 3, 39], None])
def test_ppr_of_a_set_and_plain_pagerank(sources, engine):
    edges = random_edges(1, 40, 150)
    out = neighbours(edges)
    rows = sqlssj.ppr(table(edges), source=sources, together=True, stop=0.3, engine=engine).pl()
    truth = oracles.pagerank(out, sources or list(out), stop=0.3)
    assert rows.columns == ["vertex", "score", "standard_error"]
    assert rows["score"].is_sorted(descending=True)
    assert_calibrated(rows["score"], rows["standard_error"], [truth[v] for v in rows["vertex"]])


def test_ppr_on_wiki_vote(wiki, wiki_edges):
    rows = sqlssj.ppr(wiki, source=30, walks=2_000_000).pl()
    truth = oracles.pagerank(neighbours(wiki_edges), [30])
    assert rows["score"].sum() == pytest.approx(1)
    top = rows.head(500)
    assert_calibrated(top["score"], top["standard_error"], [truth[v] for v in top["vertex"]])
    assert sqlssj.ppr(wiki, source=30, walks=2_000_000, top_k=500).pl().equals(top)


def test_ppr_counts_the_same_in_small_tallies(wiki):
    options = {"source": [30, 3, 4037], "walks": 50_000, "top_k": 200}
    expected = sqlssj.ppr(wiki, **options).pl()
    assert sqlssj.ppr(wiki, memory="1MB", **options).pl().equals(expected)


def test_simrank_of_two_children_is_the_decay(engine):
    edges = table([(0, 1), (0, 2)])
    rows = sqlssj.simrank(edges, source=1, target=[2, 1, 0], engine=engine).pl()
    assert rows["source", "target", "similarity"].rows() == [(1, 1, 1), (1, 2, 0.8), (1, 0, 0)]
    assert sqlssj.simrank(edges, source=1, walks=10).pl()["target"].to_list() == [2]
    assert sqlssj.simrank(edges, source=0, walks=10).count() == 0


@pytest.mark.parametrize("undirected", [False, True])
def test_simrank_matches_the_fixed_point(undirected, engine):
    edges = random_edges(2, 60, 200)
    options = {"undirected": undirected, "decay": 0.6, "walks": 5000, "engine": engine}
    rows = sqlssj.simrank(table(edges), source=7, **options).pl()
    truth = oracles.simrank(edges, 7, 0.6, undirected)
    assert {v for v, value in truth.items() if value > 0.002} - {7} <= set(rows["target"])
    assert 7 not in rows["target"]
    assert_calibrated(
        rows["similarity"], rows["standard_error"], [truth[v] for v in rows["target"]]
    )
    assert sqlssj.simrank(table(edges), source=7, top_k=3, **options).pl().equals(rows.head(3))


def test_simrank_on_wiki_vote(wiki, wiki_edges):
    truth = oracles.simrank(wiki_edges, 30)
    targets = sorted(truth, key=truth.get)[-61:-1]
    rows = sqlssj.simrank(wiki, source=30, target=targets, walks=50_000).pl()
    assert len(rows) == 60
    assert_calibrated(
        rows["similarity"], rows["standard_error"], [truth[v] for v in rows["target"]]
    )


def graphlet_truths(triangles, open_wedges):
    return {
        "concentration": triangles / (triangles + open_wedges),
        "transitivity": 3 * triangles / (3 * triangles + open_wedges),
        "triangles": triangles,
        "open_wedges": open_wedges,
    }


def graphlet_error(row, name):
    return row["standard_error" if name == "concentration" else f"{name}_standard_error"]


def test_graphlets_on_a_graph_in_two_parts(tmp_path):
    edges = random_edges(3, 30, 150) + [(a + 100, b + 100) for a, b in random_edges(4, 80, 120)]
    sqlssj.build_graph(table(edges), tmp_path, undirected=True)
    rows = [
        sqlssj.graphlets(tmp_path, samples=20_000, seed=s).pl().row(0, named=True)
        for s in range(20)
    ]
    for name, truth in graphlet_truths(*oracles.graphlet_counts(edges)).items():
        errors = [graphlet_error(row, name) for row in rows]
        assert_calibrated([row[name] for row in rows], errors, truth)


@pytest.mark.parametrize(
    ("edges", "concentration"),
    [([(0, 1), (1, 2), (2, 0), (1, 0), (1, 1)], 1), ([(0, 1), (1, 2)], 0), ([(0, 1)], None)],
)
def test_graphlets_of_the_smallest_graphs(edges, concentration, engine):
    rows = sqlssj.graphlets(table(edges), samples=1000, engine=engine).pl()
    assert rows["concentration"].to_list() == [concentration]


def test_graphlets_on_wiki_vote_match_the_exact_count_in_sql(wiki, wiki_edges, shell, tmp_path):
    sqlssj.sql("FROM edges", table={"edges": table(wiki_edges)}).write(tmp_path / "edges.parquet")
    exact = shell(ROOT / "queries/graph/exact_graphlets.sql", "SET VARIABLE input='edges.parquet'")
    counts = tuple(map(int, exact.rows[1][:2]))
    assert counts == oracles.graphlet_counts(wiki_edges)
    row = sqlssj.graphlets(wiki).pl().row(0, named=True)
    for name, truth in graphlet_truths(*counts).items():
        assert abs(row[name] - truth) < 4 * graphlet_error(row, name) < 0.02 * truth


@pytest.mark.parametrize("seed", range(3))
def test_domination_is_greedy_and_near_the_best(seed, engine):
    edges = random_edges(seed, 14, 30, weighted=True)
    oracle = oracles.Domination(neighbours(edges), 3)
    rows = sqlssj.dominate(table(edges), top_k=3, steps=3, weight="weight", engine=engine).pl()
    picks = rows["vertex"].to_list()
    for rank, _, _, dominated, error in rows.iter_rows():
        assert abs(dominated - oracle.of(picks[:rank])) < 4 * error
        best_next = max(oracle.of([*picks[: rank - 1], vertex]) for vertex in oracle.place)
        assert oracle.of(picks[:rank]) > best_next - 4 * error
    assert rows["gain"].sum() == pytest.approx(rows["dominated"][-1])
    assert oracle.of(picks) >= 0.9 * oracle.best(3)


def test_domination_picks_as_plain_greedy_does_on_the_same_walks(monkeypatch):
    monkeypatch.setattr("sqlssj.graph.domination._CANDIDATES", 5)
    edges, options = table(random_edges(5, 200, 700)), {"steps": 4, "walks_per_vertex": 5}
    missed = [set(path) for path in sqlssj.walk(edges, **options).pl()["path"].to_list()]
    expected = []
    while missed:
        expected.append(max(range(200), key=lambda v: (sum(v in walk for walk in missed), -v)))
        missed = [walk for walk in missed if expected[-1] not in walk]
    assert sqlssj.dominate(edges, top_k=200, **options).pl()["vertex"].to_list() == expected


def test_domination_on_wiki_vote(wiki, wiki_edges):
    out = neighbours(wiki_edges)
    oracle, rows = oracles.Domination(out, 6), sqlssj.dominate(wiki).pl()
    picks = rows["vertex"].to_list()
    for rank, _, _, dominated, error in rows.iter_rows():
        assert abs(dominated - oracle.of(picks[:rank])) < 4 * error
    cited = np.bincount([target for _, target in wiki_edges])
    assert oracle.of(picks) > oracle.of(cited.argsort()[-10:])


@pytest.mark.parametrize(
    ("application", "options"),
    [
        ("ppr", {"source": [0, 9], "walks": 20_000}),
        ("simrank", {"source": 5, "target": range(6, 40), "walks": 300, "decay": 0.3}),
        ("graphlets", {"samples": 30_000}),
        ("dominate", {"walks_per_vertex": 1}),
    ],
)
def test_applications_give_the_same_out_of_core_and_on_a_stored_graph(
    application, options, tmp_path
):
    edges, run = table(random_edges(7, 20_000, 200_000)), getattr(sqlssj, application)
    sqlssj.build_graph(edges, tmp_path)
    tight = run(tmp_path, memory="1MB", **options)
    assert tight.pl().equals(run(edges, **options).pl())
    assert tight.stats.plan["resident blocks"] < tight.stats.plan["blocks"]
