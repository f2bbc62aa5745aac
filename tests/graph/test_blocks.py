import resource
import threading

import numpy as np
import pyarrow
import pytest

import sqlssj
from sqlssj.graph.adjacency import OFFSETS, open_graph
from sqlssj.graph.batches import walk_batches
from sqlssj.graph.blocks import BlockCache, block_bytes, cut
from sqlssj.graph.pools import Pools
from sqlssj.graph.settings import Resources, WalkSettings
from tests.graph.oracles import random_edges, table


def stored(folder, edges, **options):
    sqlssj.build_graph(edges, folder, **options).close()
    return folder


def walked(store, settings, ids, **options):
    resources = Resources(**options)
    rows = pyarrow.Table.from_batches(walk_batches(open_graph(store), settings, resources, ids))
    return rows, resources.measures


@pytest.fixture(scope="module", params=["directed", "undirected", "weighted"])
def small(request, tmp_path_factory):
    edges = [(f"v{a}", f"v{b}", w) for a, b, w in random_edges(1, 3000, 20_000, weighted=True)]
    options = {"undirected": {"undirected": True}, "weighted": {"weight": "weight"}}
    return stored(tmp_path_factory.mktemp("g"), table(edges), **options.get(request.param, {}))


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """Nineteen links in twenty stay near their source."""
    chance, source = np.random.default_rng(0), np.arange(400_000) % 40_000
    near = (source + chance.integers(-50, 51, len(source))) % 40_000
    target = np.where(chance.random(len(source)) < 0.95, near, chance.permutation(source))
    return stored(tmp_path_factory.mktemp("g"), pyarrow.table({"a": source, "b": target}))


@pytest.mark.parametrize(
    "settings",
    [
        WalkSettings(6, seed=3),
        WalkSettings(6, p=0.5, q=2),
        WalkSettings(9, p=2, q=0.5, stop=0.1, restart=0.2, starts=np.array([0, 7, 2000]), repeat=5),
    ],
    ids=["first order", "node2vec", "everything"],
)
def test_walks_do_not_depend_on_how_they_are_computed(small, settings):
    ids = range(100, 3100)
    whole, measures = walked(small, settings, ids, threads=1)
    for options in [
        {"threads": 3},
        {"blocks": 1},
        {"blocks": 40, "threads": 3},
        {"memory": 120_000},
        {"memory": 120_000, "blocks": 9, "straggler": 1},
        {"memory": 120_000, "blocks": 9, "schedule": "synchronous"},
    ]:
        rows, spent = walked(small, settings, ids, **options)
        assert rows.equals(whole), options
        assert spent.steps == measures.steps
        if "memory" in options:
            assert spent.resident_blocks < spent.blocks < spent.loads
            assert spent.spilled_bytes


@pytest.mark.parametrize("schedule", ["asynchronous", "synchronous"])
def test_threads_share_out_the_walks_of_a_block(local, schedule):
    settings, ids = WalkSettings(4, q=2), range(80_000)
    rows, spent = walked(local, settings, ids, memory=2 * 10**6, threads=3, schedule=schedule)
    assert spent.resident_blocks < spent.blocks
    assert rows.equals(walked(local, settings, ids)[0])


def test_ranges_of_ids_add_up_to_the_whole(small):
    whole = sqlssj.walk(small, steps=5, seed=2, q=3, walks_per_vertex=2).arrow()
    cuts = [range(0, 1), range(1, 4000), range(4000, len(whole))]
    parts = [walked(small, WalkSettings(5, 2, q=3), ids)[0] for ids in cuts]
    assert pyarrow.concat_tables(parts).equals(whole)
    far = walked(small, WalkSettings(5), range(2**35, 2**35 + 50))[0]
    assert far.equals(walked(small, WalkSettings(5), range(2**35, 2**35 + 50), blocks=5)[0])
    assert far["walk_id"][0].as_py() == 2**35


def test_long_walks_and_a_late_stop(local):
    for settings, ids in [
        (WalkSettings(100_000), range(2)),
        (WalkSettings(10**6, stop=0.2), range(5000)),
    ]:
        assert walked(local, settings, ids, blocks=4)[0].equals(walked(local, settings, ids)[0])


def test_asynchronous_walks_need_a_third_of_the_loads_where_there_is_locality(local):
    memory = int(open_graph(local).bytes / 4 / 0.5)
    loads = {
        schedule: walked(local, WalkSettings(20), range(10_000), memory=memory, schedule=schedule)[
            1
        ]
        for schedule in ("asynchronous", "synchronous")
    }
    assert loads["asynchronous"].resident_blocks <= loads["asynchronous"].blocks / 4
    assert loads["asynchronous"].loads * 3 <= loads["synchronous"].loads


@pytest.mark.parametrize(("straggler", "order"), [(0, [2, 0, 1]), (1, [0, 2, 1])])
def test_the_next_block_has_the_most_walks_or_the_slowest(straggler, order, tmp_path, monkeypatch):
    """One vertex a block. Three walks wait at 2, and one at 0, which goes on to wait at 1."""
    loaded, load = [], BlockCache.load
    monkeypatch.setattr(
        BlockCache,
        "load",
        lambda self, block, *rest: loaded.append(block) or load(self, block, *rest),
    )
    stored(tmp_path, table([(0, 1), (1, 1), (2, 2)]))
    settings = WalkSettings(2, starts=np.array([0, 2, 2, 2]))
    walked(tmp_path, settings, range(4), blocks=100, straggler=straggler)
    assert loaded == order


def test_the_cache_evicts_the_block_that_walks_need_least(local):
    graph = open_graph(local)
    with BlockCache(graph, graph.bytes // 8, graph.bytes * 3 // 8 + 100) as cache:
        none = np.zeros(cache.blocks)
        for block in range(3):
            cache.load(block, none, none)
        cache.load(3, np.array([5, 1, 9, *none[3:]]), np.array([0, 9, 0, *none[3:]]))
        assert [cache.holds(block) for block in range(4)] == [True, False, True, True]
        cache.load(4, none, np.array([7, 0, 2, 8, *none[4:]]))
        assert [cache.holds(block) for block in range(5)] == [True, False, False, True, True]


def test_blocks_grow_with_the_walks_and_tile_the_graph(small):
    graph = open_graph(small)
    sizes = [block_bytes(graph, walks, 10**9) for walks in (10**3, 10**4, 10**5)]
    assert sizes == pytest.approx([sizes[0], 2 * sizes[0], 4 * sizes[0]], rel=0.01)
    offsets = graph.read(OFFSETS, 0, graph.vertices + 1)
    bounds, arcs = cut(graph, 900, 10**6)
    assert (bounds[0], bounds[-1]) == (0, graph.vertices)
    assert (offsets[bounds] == arcs).all()
    held = 8 * np.diff(bounds) + graph.arc_bytes * np.diff(arcs)
    assert ((held <= 900) & (np.diff(bounds) > 0) | (np.diff(bounds) == 1)).all()
    assert (cut(graph, 900, 7)[0] == bounds).all()


def test_a_vertex_that_exceeds_the_budget_is_refused(tmp_path):
    stored(tmp_path, pyarrow.table({"a": np.zeros(300_000, int), "b": np.arange(300_000)}))
    with pytest.raises(sqlssj.ResourceError, match="Raise --memory"):
        sqlssj.walk(tmp_path, start=0, memory="1MB").arrow()


def test_pools_give_back_what_they_got_and_reuse_their_pages():
    chance = np.random.default_rng(0)
    with Pools(5, 3, workers=2, room=4000) as pools:
        for _ in range(5):
            records, homes = chance.integers(0, 2**62, (5000, 3)), np.arange(5000) % 5
            pools.add(0, records[:2500], homes[:2500])
            pools.add(1, records[2500:], homes[2500:])
            assert list(pools.sizes()) == [1000] * 5
            for pool in range(5):
                back, parts = np.empty((1000, 3), np.int64), pools.empty(pool)
                assert max(p for p in parts if isinstance(p, int)) < 2 * 5000 / pools.page_rows
                rows = pools.read(parts, back[:300])
                assert rows + pools.read(parts, back[rows:]) == 1000
                assert sorted(back.tolist()) == sorted(records[homes == pool].tolist())


def test_walks_that_are_abandoned_leave_no_threads(local):
    before = threading.active_count()
    batches = sqlssj.walk(local, steps=20, memory="2MB").batches()
    next(batches)
    batches.close()
    assert threading.active_count() == before


def test_a_full_disk_is_a_clear_error(local):
    walks = sqlssj.walk(local, steps=20, memory="2MB")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        with pytest.raises(sqlssj.ResourceError, match="TMPDIR"):
            walks.arrow()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
