"""All 45 layouts give the same answers, really are what they are called, and skip files."""

import csv
from collections import defaultdict
from functools import cache

import pyoxigraph as ox
import pytest

import sqlssj
from sqlssj.store.layouts import FORMATS, LAYOUTS, PARTITIONS, SCHEMAS, Layout
from tests.splitting import SplittingRunner

ERDOES = "<http://localhost/persons/Paul_Erdoes>"
AWKWARD = ["", " ", "a\nb", "a\r\nb\r", '"', '""', "'", ",", "\\", "\\N", "NULL", "#x", "\t", "\0",
           "\x1f", "007", "\ufeffx", "日本語", "עברית", "😀", "e\u0301",
           "x" * 3_000_000]  # fmt: skip


@pytest.fixture(scope="module")
def sp2bench(shared, tmp_path_factory):
    """A store of the given size and layout, and each query's expected count."""
    folder = tmp_path_factory.mktemp("sp2bench")

    @cache
    def loaded(size):
        return sqlssj.load_rdf(shared / "sp2bench" / f"sp2b-{size}.nt.gz", folder / size, threads=1)

    def converted(size, layout):
        with (shared / "sp2bench" / "expected-counts.tsv").open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        counts = {shared / "sp2bench/queries" / f"{r['query']}.rq": int(r[size]) for r in rows}
        path = folder / f"{size}-{layout}"
        if not path.exists():
            loaded(size).convert(path, **vars(layout)).close()
        return sqlssj.open_store(path, cache=False, threads=1), counts

    return converted


def size_of(result):
    return int(bool(result)) if result.form == "ASK" else len(result.pl())


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_sp2bench_counts_at_10k(layout, sp2bench):
    store, counts = sp2bench("10k", layout)
    assert {query: size_of(store.query(query)) for query in counts} == counts
    signature = {
        "parquet": b"PAR1",
        "hive": b"PAR1",
        "orc": b"ORC",
        "avro": b"Obj",
        "csv": (b"s,", b"id,"),
    }
    for file in store.path.glob("data-*/*/**/*.*"):
        assert file.read_bytes().startswith(signature[layout.format])
        assert ("=" in file.parent.name) == (layout.format == "hive")


@pytest.mark.parametrize("schema", SCHEMAS)
def test_sp2bench_counts_at_50k_from_files_and_then_from_memory(schema, sp2bench):
    on_disk, counts = sp2bench("50k", Layout(schema))
    store = sqlssj.open_store(on_disk.path)
    for query, count in counts.items():
        first, *later = (store.query(query).pl(terms=terms) for terms in (True, False, False))
        assert len(first) == len(later[1]) and size_of(store.query(query)) == count
        assert later[0].sort(first.columns).equals(later[1].sort(first.columns))


@pytest.mark.parametrize(("schema", "partitions"), [("st", 2), ("vt", 3), ("pt", 5)])
def test_sp2bench_steps_are_right_on_split_inputs(schema, partitions, sp2bench):
    store, counts = sp2bench("10k", Layout(schema, "subject"))
    runner = SplittingRunner(partitions)
    assert {query: size_of(store.query(query, engine=runner)) for query in counts} == counts


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_literals_survive(format, tmp_path):
    a, graph = ox.NamedNode("http://e/it's"), ox.NamedNode("http://e/g")
    literals = [ox.Literal(text) for text in AWKWARD]
    literals += [ox.Literal("", language="en"), ox.Literal("\n", datatype=a)]
    quads = [ox.Quad(a, a, each, graph) for each in literals]
    ox.serialize(quads, tmp_path / "data.nq")
    home = tmp_path / "id=9" / "o=[1]"  # neither a partition nor a glob
    store = sqlssj.load_rdf(tmp_path / "data.nq", home, format=format)
    for each in (store, store.convert(tmp_path / "back", schema="pt", format="parquet")):
        found = each.query("SELECT ?o { GRAPH ?g { ?s ?p ?o } }")
        assert sorted(found.pl()["o"]) == sorted(literal.value for literal in literals)
        found.write(tmp_path / "out.srj")
        assert {row["o"] for row in ox.parse_query_results(path=tmp_path / "out.srj")} == set(
            literals
        )
    for text in AWKWARD:
        assert store.query("ASK { ?s ?p ?o }", bindings={"o": text}, union_graph=True)


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_store_answers_and_can_be_added_to(format, tmp_path):
    (tmp_path / "a.nt").write_text("")
    store = sqlssj.load_rdf(tmp_path / "a.nt", tmp_path / "store", schema="pt", format=format)
    assert (store.triples, store.query("SELECT * { ?s ?p 1 . ?a ?b ?c }").pl().rows()) == (0, [])
    (tmp_path / "a.nt").write_text("<a:a> <a:b> <a:c> .")
    sqlssj.load_rdf(tmp_path / "a.nt", store.path, add=True)
    assert (store.triples, store.layout) == (1, Layout("pt", format=format))


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_known_subject_reads_one_bucket(schema, sp2bench):
    query = f"SELECT * {{ {ERDOES} ?p ?o }}"
    pruned, whole = (sp2bench("10k", Layout(schema, each))[0] for each in ("subject", "horizontal"))
    read = pruned.query(query).cost().partitions
    assert len({each.file.rpartition("-")[2] for each in read if each.table != "terms"}) == 1
    assert sorted(pruned.query(query).pl().rows()) == sorted(whole.query(query).pl().rows()) != []


def test_a_known_predicate_reads_one_file(sp2bench):
    store, _ = sp2bench("10k", Layout("st", "predicate"))
    result = store.query("SELECT * { ?s <http://xmlns.com/foaf/0.1/name> ?o }")
    triples, terms = result.cost().partitions
    assert (triples.rows, terms.table) == (result.count(), "terms")


def test_a_star_needs_no_join_in_a_property_table(sp2bench):
    dc = "http://purl.org/dc"
    query = f"SELECT * {{ ?s a ?c; <{dc}/elements/1.1/title> ?t; <{dc}/terms/issued> ?y }}"
    stores = [sp2bench("10k", Layout(schema, "subject"))[0] for schema in SCHEMAS]
    assert [store.query(query).cost().joins for store in stores] == [2, 2, 0]


def test_horizontal_chunks_are_even(sp2bench):
    sizes = defaultdict(list)
    for each in sp2bench("10k", Layout("st", "horizontal"))[0].partitions():
        sizes[each.table].append(each.rows)
    assert len(sizes["all_triples"]) == 4
    assert max(sizes["all_triples"]) - min(sizes["all_triples"]) <= 1


@pytest.mark.parametrize(("schema", "partition"), list(zip(SCHEMAS, PARTITIONS[::-1], strict=True)))
def test_rare_predicates_and_classes_share_a_table(schema, partition, tmp_path):
    lines = (f'<e:s{n}> <e:p{n}> "{n}"; a <e:C{n}> .\n' for n in range(400))
    (tmp_path / "data.ttl").write_text("".join(lines))
    store = sqlssj.load_rdf(
        tmp_path / "data.ttl", tmp_path / "store", schema=schema, partition=partition
    )
    assert len(store.partitions()) < 400
    assert store.query("SELECT * { ?s ?p ?o }").count() == 800
    for n in (0, 150, 399):
        found = store.query(f"SELECT * {{ ?s a <e:C{n}>; <e:p{n}> ?o }}")
        assert found.pl().rows() == [(f"e:s{n}", str(n))]


def test_terms_are_found_in_whichever_file_of_the_dictionary_they_are(tmp_path):
    start = "x" * 300  # longer than the catalog's bounds
    lines = (f'<e:{n}> <e:p> "{start * (n % 2)}{n}"; <e:n> {n} .\n' for n in range(45_000))
    (tmp_path / "data.ttl").write_text("".join(lines))
    store = sqlssj.open_store(tmp_path / "data.ttl")
    assert sum(each.table == "terms" for each in store.partitions()) == 5
    for n in range(0, 45_000, 1499):
        for pattern in (
            f'?s <e:p> "{start * (n % 2)}{n}"',
            f"?s <e:n> {n}",
            f"<e:{n}> <e:n> ?n . ?s ?p ?n",
        ):
            assert store.query(f"SELECT ?s {{ {pattern} }}").pl().rows() == [(f"e:{n}",)]


@pytest.mark.parametrize("format", ["parquet", "csv"])
@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_star_on_a_subject_partitioned_store_moves_no_triples(schema, format, sp2bench):
    dc = "http://purl.org/dc"
    star = (
        f"?s a ?c; <{dc}/elements/1.1/creator> ?a; ?p ?o OPTIONAL {{ ?s <{dc}/terms/issued> ?y }}"
    )

    def moved(partition):
        store, _ = sp2bench("10k", Layout(schema, partition, format))
        result = store.query(f"SELECT * {{ {star} }}", workers=4)
        return result.count(), result.stats.traffic(4).moved_bytes

    (rows, by_subject), (same_rows, by_chunk) = moved("subject"), moved("horizontal")
    assert (rows, by_subject) == (same_rows, 0) and by_chunk > 0


def test_counts_and_limits_are_cut_down_before_they_move(sp2bench):
    store, _ = sp2bench("10k", Layout("st", "subject"))
    for query in (
        "SELECT ?p (COUNT(*) AS ?n) {?s ?p ?o} GROUP BY ?p",
        "SELECT DISTINCT ?p {?s ?p ?o}",
        "SELECT ?s {?s ?p ?o} ORDER BY ?s LIMIT 5",
    ):
        result = store.query(query, workers=4)
        assert result.count() == store.query(query).count()
        assert 0 < result.stats.traffic(4).shuffled_rows < store.triples / 20


@pytest.mark.parametrize("format", ["orc", "avro"])
def test_files_that_tasks_cannot_read_are_sent_to_them(format, sp2bench):
    store, _ = sp2bench("10k", Layout("vt", "subject", format))
    query = "SELECT ?c { ?s a ?c; <http://xmlns.com/foaf/0.1/name> ?n }"
    result = store.query(query, workers=4)
    assert len(result.pl(terms=True)) == store.query(query).count()
    assert result.stats.traffic(4).moved_bytes > 0


def test_a_small_answer_does_not_shuffle_the_dictionary(sp2bench):
    store, _ = sp2bench("10k", Layout("st", "subject"))
    query = f"SELECT * {{ {ERDOES} ?p ?o OPTIONAL {{ ?o a ?c }} }}"
    result = store.query(query, workers=4)
    assert set(result.rows()) == set(store.query(query).rows()) != set()
    assert (
        sum(
            s.traffic[4].shuffled_rows
            for s in result.stats.steps
            if "optional" not in s.step and s.traffic
        )
        < 100
    )
