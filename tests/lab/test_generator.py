import gzip
import statistics
from collections import Counter
from itertools import pairwise

import pyoxigraph
import pytest

import sqlssj
from sqlssj.lab.names import parsed_size, size_name
from sqlssj.lab.workload import read_workload


def parsed(path):
    return list(pyoxigraph.parse(path=path, format=pyoxigraph.RdfFormat.N_TRIPLES))


def having(triples, predicate):
    return [each for each in triples if each.predicate.value.endswith(predicate)]


@pytest.fixture(scope="module")
def triples(tmp_path_factory):
    return parsed(sqlssj.generate_rdf(tmp_path_factory.mktemp("data") / "a.nt", triples="100k"))


@pytest.mark.parametrize("size", [1, 11, 999, 20_000])
@pytest.mark.parametrize("seed", [0, 7])
def test_it_writes_exactly_so_many_different_triples(tmp_path, size, seed):
    written = parsed(sqlssj.generate_rdf(tmp_path / "a.nt", triples=size, seed=seed))
    assert len(written) == len(set(written)) == size


def test_a_seed_fixes_the_data_at_every_size(tmp_path):
    def made(name, **options):
        return sqlssj.generate_rdf(tmp_path / name, **options).read_bytes()

    small = made("a.nt", triples=500, seed=1)
    assert made("a.nt", triples=2000, seed=1).startswith(small)
    assert small not in (made("a.nt", triples=500, seed=2), made("a.nt", triples=500, seed=-1))
    assert gzip.decompress(made("a.NT.gz", triples=500, seed=1)) == small


def test_a_few_people_write_much_and_a_few_papers_are_cited_much(triples):
    papers = Counter(each.object for each in having(triples, "/creator"))
    assert statistics.median(papers.values()) == 1
    assert papers.most_common(5)[-1][1] > 25
    citations = Counter(each.object for each in triples if "#_" in each.predicate.value)
    assert max(citations.values()) > 10 * statistics.median(citations.values())


def test_predicates_are_skewed_and_each_decade_is_larger(triples):
    assert len(having(triples, "/creator")) > 200 * len(having(triples, "#month")) > 0
    decades = Counter(int(each.object.value) // 10 for each in having(triples, "/issued"))
    assert all(2 * a < b for a, b in pairwise(decades[each] for each in (194, 195, 196)))


def test_people_have_different_names_and_every_reference_resolves(triples):
    names = [each.object for each in having(triples, "/name")]
    assert len(set(names)) == len(names)
    described = {each.subject for each in triples}
    links = [each.object for each in triples[:-1] if "/publications/" in str(each.object)]
    assert described >= {*links, *(each.object for each in having(triples, "/creator"))}


def test_every_query_of_the_workload_has_an_answer_that_can_be_compared(triples):
    oracle = pyoxigraph.Store()
    oracle.extend(triples[:20_000])
    for query in read_workload(None).values():
        assert query.fixed == "rows", query.name
        assert list(oracle.query(query.text)), query.name


def test_the_vocabulary_is_that_of_sp2bench(triples, shared):
    original = gzip.decompress((shared / "sp2bench/sp2b-50k.nt.gz").read_bytes()).decode()
    theirs = {line.split()[1] for line in original.splitlines() if "#_" not in line.split()[1]}
    ours = {str(each.predicate) for each in triples}
    assert len(theirs & ours) >= 0.9 * len(theirs)


@pytest.mark.parametrize(
    ("text", "size"),
    [("50k", 50_000), ("1.5M", 1_500_000), ("1e6", 10**6), ("1,000,000", 10**6), (" 10 m", 10**7),
     ("50.000", None), ("1.5", None), ("1,5k", None), ("-3", None), ("many", None)],
)  # fmt: skip
def test_sizes_as_people_type_them(text, size):
    assert parsed_size(text) == size


def test_sizes_get_short_names():
    names = [size_name(each) for each in (0, 7, 10_303, 999_999, 1_250_000)]
    assert names == ["0", "7", "10.3k", "1M", "1.25M"]


@pytest.mark.parametrize(("name", "size"), [("a.nt", 0), ("a.nt", "lots"), ("a.ttl", 5)])
def test_a_refusal_leaves_the_old_file(tmp_path, name, size):
    (tmp_path / name).write_text("old")
    with pytest.raises(sqlssj.UsageError):
        sqlssj.generate_rdf(tmp_path / name, triples=size)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
