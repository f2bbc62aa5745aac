import pytest

import sqlssj
from tests.graph.oracles import random_edges, table
from tests.in_process import stand_in

EDGES = [(f"v{a}", f"é{b}", weight) for a, b, weight in random_edges(1, 500, 4000, weighted=True)]
RULES = {"steps": 7, "walks_per_vertex": 3, "p": 0.5, "q": 2, "stop": 0.05, "seed": 9}


def test_tasks_take_the_local_walks_over_a_stored_graph(monkeypatch, tmp_path):
    stand_in(monkeypatch, slots=7).shares_scratch = False
    store = tmp_path / "graph"
    sqlssj.build_graph(table(EDGES), store, undirected=True, weight="weight")
    local = sqlssj.walk(store, **RULES)
    spread = sqlssj.walk(store, engine="spark", blocks=4, **RULES)
    assert spread.stats.plan["tasks"] == 7
    assert spread.pl().equals(local.pl())
    assert spread.head(3) == local.head(3)
    for name in ("walks.txt", "walks.csv"):
        spread.write(tmp_path / f"spread-{name}")
        local.write(tmp_path / name)
        assert (tmp_path / f"spread-{name}").read_bytes() == (tmp_path / name).read_bytes()


def test_an_edge_table_will_do_only_if_tasks_share_the_scratch_folder(monkeypatch):
    backend, edges = stand_in(monkeypatch, slots=3), table(random_edges(2, 50, 300))
    spread = sqlssj.walk(edges, start=[7, 0], engine="spark", **RULES)
    assert spread.pl().equals(sqlssj.walk(edges, start=[7, 0], **RULES).pl())
    backend.shares_scratch = False
    with pytest.raises(sqlssj.UsageError, match="graph build"):
        sqlssj.walk(edges, engine="spark")


def test_the_estimates_refuse_spark():
    with pytest.raises(sqlssj.UsageError, match="only `walk` runs on Spark"):
        sqlssj.ppr(table(EDGES), engine="spark")


def test_walks_shuffle_nothing():
    walks = sqlssj.walk(table(EDGES), workers=4, stats=True, **RULES)
    assert walks.pl().equals(sqlssj.walk(table(EDGES), **RULES).pl())
    assert not any(step.traffic for step in walks.stats.steps)
