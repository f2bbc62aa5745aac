import json

import numpy as np
import pyarrow
import pytest

import sqlssj
from sqlssj.graph.adjacency import OFFSETS, TARGETS, WEIGHTS, append_adjacency, open_graph
from tests.conftest import ROOT
from tests.graph.oracles import graphlet_counts, neighbours, random_edges, table


def paths(edges, **options):
    return sqlssj.walk(edges, **options).arrow()["path"].to_pylist()


@pytest.fixture
def file(tmp_path):
    def write(text, name="edges.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "source,target\n2,10\n10,3\n",
        "2 10\n10 3\n",
        "# A graph\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n2\t10\n10\t3\n",
        "# A graph of three vertices\n2\t10\n10\t3\n",
        "\ufeffFrom;To\r\n2;10\r\n\r\n10;3\r\n",
        "% sym unweighted\n% 2 3 3\n2 10 \n10 3 \n",
        "%%MatrixMarket matrix coordinate real general\n10 10 2\n2 10 0.5\n10 3 1\n",
        "    2   10\n# the rest\n   10\t3\n",
        "a, b\n2, 10\n10, 3\n",
        "id,Target,Source\n1,10,2\n2,3,10\n",
        "targetId,sourceId\n10,2\n3,10\n",
        ":START_ID,role,:END_ID\n2,x,10\n10,y,3\n",
        "head,relation,tail\n2,x,10\n10,y,3\n",
        "id,node1,node2\n0,2,10\n1,10,3\n",
        ",a,b\n0,2,10\n1,10,3\n",
        "a,b,start,end\n2,10,5,6\n10,3,7,8\n",
        "2 10 0.5 1700000000\n10 3 1 1700000001\n",
        "source,target\n2,10.0\n10,3.0\n",
    ],
)
def test_edge_lists_as_people_save_them(text, file, engine):
    assert paths(file(text), engine=engine) == [[2, 10, 3], [3], [10, 3]]


def test_a_first_row_of_vertices_is_an_edge(file, engine):
    assert paths(file("a b\nb c\n"), engine=engine) == [["a", "b", "c"], ["b", "c"], ["c"]]
    assert paths(sqlssj.Input(file("a b\nb c\n"), header=1)) == [["b", "c"], ["c"]]
    assert paths(file("source,target\nsource,sink\n")) == [["sink"], ["source", "sink"]]


def test_a_first_column_that_may_number_the_rows_is_not_guessed_at(file):
    edges = file("id,manager,mentor\n1,2,3\n")
    with pytest.raises(sqlssj.UsageError, match="'id' could number the edges"):
        paths(edges)
    assert paths(edges, source_column="id") == [[1, 2], [2]]
    assert paths(file("source,target,via\n1,2,3\n"), source_column="via") == [[2], [3, 2]]


def test_text_ids_that_only_look_like_numbers_stay_apart(file):
    late = "".join(f"{n},{n}\n" for n in range(2000, 4000))
    edges = file(f"source,target\n{late}007,7\n7,1.10\n1.10, 1.1\n")
    assert paths(edges, start="007") == [["007", "7", "1.10", "1.1"]]


def test_columns_by_name_and_of_two_types():
    edges = pyarrow.table({"order": ["x"], 'a"b': [1], "third": [2.5]})
    assert paths(edges, source_column='A"B', target_column="order", start=1) == [["1", "x"]]
    assert paths(edges, source_column="third", start="2.5") == [["2.5", "x"]]
    with pytest.raises(sqlssj.UsageError, match="no column 'wieght'"):
        paths(edges, weight="wieght")
    with pytest.raises(sqlssj.UsageError, match="needs a column of sources and one of targets"):
        paths(edges.select(["order"]))


def test_weights_with_decimal_commas(file):
    plain = paths(file("source,target,w\na,b,0.5\na,c,1.25\n"), weight="w", walks_per_vertex=50)
    assert (
        paths(file("source;target;w\na;b;0,5\na;c;1,25\n"), weight="w", walks_per_vertex=50)
        == plain
    )


@pytest.mark.parametrize("weight", [-1.0, None, float("nan"), float("inf")])
def test_a_bad_weight_names_its_row(weight, engine):
    edges = table([("a", "b", 1.0), ("a", "c", weight), ("a", "d", 1.0)])
    with pytest.raises(sqlssj.InputError, match=r"data row 2 \(a to c\): the weight is"):
        sqlssj.walk(edges, weight="weight", engine=engine)


@pytest.mark.parametrize("edges", [[(1, 2), (3, None)], [(1.0, 2.0), (3.0, float("nan"))]])
def test_a_missing_end_names_its_row(edges, engine):
    with pytest.raises(sqlssj.InputError, match="data row 2: 'target' is empty or NULL"):
        sqlssj.walk(table(edges), engine=engine)


def test_a_late_bad_row_of_a_large_file_is_numbered_right(file):
    rows = [f"{n},{n + 1},1\n" for n in range(300_000)]
    rows[250_000] = "5, ,1\n"
    with pytest.raises(sqlssj.InputError, match="data row 250001: 'b' is empty"):
        sqlssj.walk(file("a,b,w\n" + "".join(rows)))
    rows[250_000] = "5,6,heavy\n"
    with pytest.raises(sqlssj.InputError, match=r"data row 250001 \(5 to 6\).*'heavy'"):
        sqlssj.walk(file("a,b,w\n" + "".join(rows)), weight="w")


def test_no_edges(file):
    with pytest.raises(sqlssj.InputError, match="has no edges"):
        sqlssj.walk(file("source,target\n", "edges.csv"))


def test_edges_of_no_weight_leave_their_vertices():
    assert paths(table([(1, 2, 0.0)]), weight="weight") == [[1], [2]]


@pytest.mark.parametrize("start", [99, "99", 1.6, "x", [1, None], 2**70])
def test_an_unknown_start_is_named(start):
    shown = "NULL" if isinstance(start, list) else f"'{start}'"
    with pytest.raises(sqlssj.InputError, match=f"start vertex {shown} is not in the graph"):
        sqlssj.walk(table([(1, 2)]), start=start)


def test_starts_from_a_file_with_or_without_a_header(file):
    edges = table([("a", "b"), ("c", "b")])
    for text in ("vertex\nc\na\n", "c\na\n", "c \r\n\r\na\r\n"):
        assert paths(edges, starts=file(text)) == [["a", "b"], ["c", "b"]]
    assert paths(edges, starts=file("c\n")) == [["c", "b"]]
    assert paths(table([(1, 2)]), starts=file("2\n1\n")) == [[1, 2], [2]]
    with pytest.raises(sqlssj.InputError, match="data row 2: the start vertex 'z'"):
        sqlssj.walk(edges, starts=file("vertex\nc\nz\n"))


@pytest.mark.parametrize("batch", [1, 2, 7, 1000])
def test_the_adjacency_is_the_same_for_any_batches(batch, tmp_path):
    rows = sorted((a, b, 1 + place) for place, (a, b) in enumerate(random_edges(1, 20, 150)))
    columns = np.array(rows).T
    batches = (list(columns[:, at : at + batch]) for at in range(0, len(rows), batch))
    arcs = append_adjacency(tmp_path, range(26), 0, batches)
    offsets, weights = (np.fromfile(tmp_path / name, "<i8") for name in (OFFSETS, WEIGHTS))
    targets, out = np.fromfile(tmp_path / TARGETS, "<i4"), neighbours(rows)
    assert (len(offsets), offsets[-1], len(targets)) == (26, arcs, arcs)
    for vertex in range(25):
        own = slice(*offsets[vertex : vertex + 2])
        stored = zip(targets[own], np.diff(weights[own], prepend=0), strict=True)
        assert list(stored) == sorted(out.get(vertex, {}).items())


@pytest.mark.parametrize("weight", [None, "weight"])
def test_a_build_in_stages_and_passes_stores_the_same(weight, tmp_path, monkeypatch, engine):
    edges = table(random_edges(3, 9000, 30_000, weighted=True))
    options = {"undirected": True, "weight": weight, "engine": engine}
    sqlssj.build_graph(edges, tmp_path / "roomy", **options)
    for module in ("building", "sorting"):
        monkeypatch.setattr(f"sqlssj.graph.{module}.SORT_BYTES_PER_ROW", 100_000)
    built = sqlssj.build_graph(edges, tmp_path / "tight", memory="80MB", **options)
    assert built.stats.plan["sorting passes"] > 3
    assert "numbered_edges" in [step.step for step in built.stats.steps]
    roomy, tight = (open_graph(tmp_path / name).data for name in ("roomy", "tight"))
    for name in (OFFSETS, TARGETS, WEIGHTS):
        assert (tight / name).read_bytes() == (roomy / name).read_bytes()


def test_a_stored_graph_stands_for_its_edges(tmp_path, engine):
    edges, store = table(random_edges(2, 40, 300, weighted=True)), tmp_path / "g [1]"
    options = {"undirected": True, "weight": "weight"}
    [sizes] = sqlssj.build_graph(edges, store, engine=engine, **options).arrow().to_pylist()
    assert sizes["bytes"] == sum(f.stat().st_size for f in open_graph(store).data.glob("*.bin"))
    assert paths(store, q=2) == paths(store, q=2, **options) == paths(edges, q=2, **options)
    with pytest.raises(sqlssj.UsageError, match="--replace"):
        sqlssj.build_graph(edges, store)
    with pytest.raises(sqlssj.InputError, match="weight"):
        sqlssj.build_graph(table([(1, 2, -1)]), store, weight="weight", replace=True)
    assert paths(store) == paths(edges, **options)
    sqlssj.build_graph(edges, store, replace=True)
    for name, value in options.items():
        with pytest.raises(sqlssj.UsageError, match=f"--{name}"):
            sqlssj.walk(store, **{name: value})


def test_a_cut_or_newer_graph_is_refused(tmp_path):
    sqlssj.build_graph(table([(1, 2), (2, 3)]), tmp_path)
    (open_graph(tmp_path).data / TARGETS).write_bytes(b"\0")
    with pytest.raises(sqlssj.InputError, match="damaged"):
        sqlssj.walk(tmp_path)
    manifest = tmp_path / "sqlssj.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    with pytest.raises(sqlssj.InputError, match="Upgrade"):
        sqlssj.walk(tmp_path)


@pytest.mark.parametrize("blocks", [None, 3])
@pytest.mark.parametrize("name", [OFFSETS, TARGETS])
@pytest.mark.parametrize("byte", [b"\xff", b"\x07"])
def test_numbers_out_of_range_in_a_stored_graph_are_refused(name, byte, blocks, tmp_path):
    sqlssj.build_graph(table(random_edges(1, 50, 300)), tmp_path)
    with (open_graph(tmp_path).data / name).open("r+b") as damaged:
        damaged.seek(80)
        damaged.write(byte * 16)
    with pytest.raises(sqlssj.InputError, match=f"damaged in {name}"):
        paths(tmp_path, blocks=blocks)


def test_a_graph_that_is_replaced_under_its_walks_is_named(tmp_path):
    sqlssj.build_graph(table([(1, 2)]), tmp_path)
    walks = sqlssj.walk(tmp_path)
    sqlssj.build_graph(table([(3, 4)]), tmp_path, replace=True)
    with pytest.raises(sqlssj.InputError, match="replaced"):
        walks.arrow()


def test_known_sizes_of_public_graphs(shared, wiki, tmp_path):
    graph = open_graph(wiki)
    dead_ends = (np.diff(graph.read(OFFSETS, 0, graph.vertices + 1)) == 0).sum()
    assert (graph.vertices, graph.arcs, dead_ends) == (7115, 103_689, 1005)
    cora = sqlssj.build_graph(shared / "graphs" / "cora.cites", tmp_path).pl()
    assert cora.row(0)[:2] == (2708, 5429)


def test_the_sql_jobs_run_in_the_stock_shell(shell, file, tmp_path):
    edges = random_edges(6, 30, 150)
    source = file("x,y\n" + "".join(f"{a},{b}\n" for a, b in edges), "edges.csv")
    names = f"SET VARIABLE input='{source}'; SET VARIABLE source_column='x'; "
    names += "SET VARIABLE target_column='y'; SET VARIABLE direction='both'"
    listed = shell(ROOT / "queries/graph/adjacency.sql", names).rows[1:]
    expected = neighbours(edges, undirected=True)
    assert {int(v): json.loads(near) for v, _, near in listed} == {
        vertex: sorted(near) for vertex, near in expected.items()
    }
    [counts] = shell(ROOT / "queries/graph/exact_graphlets.sql", names).rows[1:]
    assert tuple(map(int, counts[:2])) == graphlet_counts(edges)
    walks = sqlssj.walk(source, steps=4)
    walks.write(tmp_path / "walks.parquet")
    visits = shell(ROOT / "queries/graph/visits.sql", "SET VARIABLE input='walks.parquet'")
    counted = walks.pl()["path"].explode().value_counts()
    assert {(int(v), int(n)) for v, n, _ in visits.rows[1:]} == set(counted.iter_rows())
    assert len(shell(walks.sql).rows) == 1 + len(edges)
