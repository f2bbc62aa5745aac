import polars as pl
import pyoxigraph
import pytest

import sqlssj
from sqlssj import bench_rdf
from sqlssj.lab.answers import fingerprint
from sqlssj.lab.timings import COSTS, read_timings
from sqlssj.lab.workload import read_workload
from sqlssj.store.store import Store

QUICK = {"query": "star_narrow,union_years", "format": "parquet", "partition": "subject"}
ENDLESS = (
    "SELECT (SUM(STRLEN(CONCAT(STR(?c), STR(?f), STR(?i)))) AS ?n) {?a ?b ?c. ?d ?e ?f. ?g ?h ?i}"
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return sqlssj.generate_rdf(tmp_path_factory.mktemp("data") / "papers.nt", triples="12k")


def written(folder, **queries):
    for name, text in queries.items():
        (folder / f"{name}.rq").write_text(text)
    return folder


def altering(monkeypatch, schema, change):
    """Makes stores of one schema run `change(text)` in place of each query."""
    real = Store.query

    def query(self, text, **options):
        return real(self, change(text) if self.layout.schema == schema else text, **options)

    monkeypatch.setattr(Store, "query", query)


def test_the_workload_gives_pyoxigraphs_answers(data):
    layouts = "st-horizontal-csv,vt-subject-orc,pt-predicate-hive"
    bench = bench_rdf(data, layout=layouts, repeats=1, warmup=0)
    assert not bench.disagreements
    assert set(bench.timings["status"]) == {"ok"}
    oracle = pyoxigraph.Store()
    oracle.load(path=data)
    for name, query in read_workload(None).items():
        rows = [[term and str(term) for term in row] for row in oracle.query(query.text)]
        expected = (
            len(rows),
            fingerprint(pl.DataFrame(rows, orient="row", infer_schema_length=None), "rows"),
        )
        assert bench.timings.filter(query=name).select("rows", "answer").rows() == [expected] * 3


def test_rows_are_tidy_and_hold_the_costs_that_rank_needs(data, tmp_path):
    file = tmp_path / "t.csv"
    rows = bench_rdf(data, output=file, repeats=2, **QUICK).timings
    assert file.read_text().startswith("dataset,schema,partition,format,query,run,seconds,")
    assert read_timings(file).equals(rows)
    assert len(rows) == len(rows.unique(["schema", "query", "run"])) == 3 * 2 * 2
    assert set(rows["dataset"]) == {"12k"}
    assert rows.select("seconds", *COSTS).null_count().sum_horizontal().item() == 0
    star = {each["schema"]: each for each in rows.filter(query="star_narrow").to_dicts()}
    assert star["pt"]["joins"] < star["vt"]["joins"]
    assert star["vt"]["rows_scanned"] < star["st"]["rows_scanned"]
    assert str(data) in sqlssj.rank_layouts(file).recommendation.command


def test_a_star_shuffles_least_by_subject_and_is_most_skewed_by_predicate(data):
    rows = bench_rdf(data, schema="vt", format="parquet", query="star_narrow", repeats=1).timings
    shuffled, skew = (dict(rows.select("partition", c).rows()) for c in ("shuffle_bytes", "skew"))
    assert shuffled["subject"] < min(shuffled["horizontal"], shuffled["predicate"])
    assert skew["subject"] < skew["predicate"]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_it_resumes_after_an_interruption(data, tmp_path, monkeypatch, name):
    def interrupt(text):
        raise KeyboardInterrupt

    options = {"output": tmp_path / name, "repeats": 1, **QUICK}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        altering(patch, "vt", interrupt)
        bench_rdf(data, **options)
    earlier = read_timings(tmp_path / name)
    assert 0 < len(earlier) < 6
    rows = bench_rdf(data, **options).timings
    assert len(rows) == 6
    assert set(earlier.rows()) < set(rows.rows())


def test_more_repeats_and_datasets_are_added_to_the_file(data, tmp_path):
    options = {"output": tmp_path / "t.csv", "schema": "vt", **QUICK}
    first = bench_rdf(data, repeats=1, **options).timings
    assert bench_rdf(data, repeats=1, **options).timings.equals(first)
    assert bench_rdf(data, repeats=2, **options).timings.filter(run=1).equals(first)
    bench_rdf(sqlssj.generate_rdf(tmp_path / "small.nt", triples=900), repeats=1, **options)
    assert read_timings(tmp_path / "t.csv")["dataset"].to_list() == ["900"] * 2 + ["12k"] * 4


def test_runs_of_something_else_are_never_mixed_in_or_overwritten(data, tmp_path):
    file = tmp_path / "t.csv"
    options = {"output": file, "layout": "vt-subject-csv", "repeats": 1, "queries": tmp_path}
    written(tmp_path, q="ASK { ?s ?p ?o }")
    bench_rdf(data, **options)
    before = file.read_bytes()
    other = sqlssj.generate_rdf(tmp_path / "other.nt", triples="12k", seed=1)
    with pytest.raises(sqlssj.UsageError, match="other data"):
        bench_rdf(other, **options)
    written(tmp_path, q="ASK { ?s ?p 1 }")
    with pytest.raises(sqlssj.UsageError, match="query text"):
        bench_rdf(data, **options)
    assert file.read_bytes() == before
    file.write_text("schema,partition,format,query,seconds,note\nvt,subject,csv,q,1,mine\n")
    with pytest.raises(sqlssj.InputError, match="--replace"):
        bench_rdf(data, **options)
    assert len(bench_rdf(data, replace=True, **options).timings) == 1


def test_a_layout_with_a_wrong_answer_is_named_and_ranks_last(data, monkeypatch):
    altering(monkeypatch, "pt", lambda text: text.replace("swrc:pages", "dc:title").replace(
        "PREFIX", "PREFIX dc: <http://purl.org/dc/elements/1.1/> PREFIX", 1))  # fmt: skip
    bench = bench_rdf(data, repeats=1, **QUICK)
    assert bench.disagreements == {"star_narrow": ["pt-subject-parquet"]}
    assert sqlssj.rank_layouts(bench.timings).datasets["12k"].layouts["schema"][-1] == "pt"


def test_a_time_out_is_one_row_and_is_retried_only_under_a_higher_limit(data, tmp_path):
    options = {"output": tmp_path / "t.csv", "layout": "vt-subject-parquet", "repeats": 3}
    options["queries"] = written(tmp_path, endless=ENDLESS)
    for timeout, recorded in [(0.1, 0.1), (0.05, 0.1), (0.15, 0.15)]:
        rows = bench_rdf(data, timeout=timeout, **options).timings
        assert rows.select("status", "seconds", "time_limit").rows() == [
            ("timeout", None, recorded)
        ]


def test_a_store_and_every_query_form_can_be_measured(data, tmp_path):
    sqlssj.load_rdf(data, tmp_path / "store").close()
    queries = written(
        tmp_path,
        q1="ASK { ?s ?p ?o }",
        q2="CONSTRUCT { [] ?p ?s } { ?s ?p 1950 }",
        q3="DESCRIBE <http://localhost/persons/Paul_Erdoes>",
        q4="SELECT * {}",
        q10="SELECT * { ?s ?p ?o } LIMIT 7",
    )
    layouts = ["st-subject-avro", "pt-horizontal-parquet"]
    bench = bench_rdf(tmp_path / "store", queries=queries, layout=layouts, repeats=1)
    assert not bench.disagreements
    assert set(bench.timings["status"]) == {"ok"}
    assert bench.timings["query"].to_list() == ["q1", "q2", "q3", "q4", "q10"] * 2


def test_a_broken_query_is_named_before_anything_is_loaded(tmp_path):
    with pytest.raises(sqlssj.UsageError, match=r"bad\.rq"):
        bench_rdf("absent.nt", queries=written(tmp_path, bad="SELECT {"))
