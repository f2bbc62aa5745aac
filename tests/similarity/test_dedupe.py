import random

import pyarrow as pa
import pytest
from scipy.cluster.hierarchy import DisjointSet

import sqlssj
from tests.similarity.oracles import brute_force, random_sets, rows, table


def verdicts(sets, order, **options):
    """Union-find for the clusters, and one greedy pass for the survivors."""
    pairs = {frozenset(pair[:2]) for pair in brute_force(sets, **options)}
    clusters, kept, duplicate_of = DisjointSet(order), [], {}
    for pair in pairs:
        clusters.merge(*pair)
    for row in order:
        duplicate_of[row] = next((each for each in kept if {row, each} in pairs), None)
        kept += [row] * (duplicate_of[row] is None)
    return [
        (
            row,
            min(clusters.subset(row)),
            min(clusters.subset(row), key=order.index),
            duplicate_of[row],
        )
        for row in sorted(order)
    ]


@pytest.mark.parametrize(
    ("measure", "threshold"), [("jaccard", 0.3), ("jaccard", 0.5), ("cosine", 0.8), ("overlap", 5)]
)
def test_clusters_and_survivors_agree_with_a_greedy_pass(measure, threshold, engine):
    chance, options = random.Random(threshold), {"measure": measure, "threshold": threshold}
    sets = random_sets(chance.randrange(100), count=120, universe=150)
    scores = [chance.choice([None, *range(9)]) for _ in sets]
    order = sorted(
        range(1, 121), key=lambda row: 1 if scores[row - 1] is None else -scores[row - 1]
    )
    result = sqlssj.dedupe(table(sets, score=scores), keep_by="score", engine=engine, **options)
    assert rows(result) == verdicts(sets, order, **options)


def test_records_that_differ_only_in_private_tokens():
    sets = [[1, 2, 10], [1, 2, 11], [3, 4, 12], [3, 4, 13], [3, 4]]
    expected = verdicts(sets, [1, 2, 3, 4, 5], threshold=0.6)
    assert rows(sqlssj.dedupe(table(sets), threshold=0.6)) == expected
    assert [row[1] for row in expected] == [1, 2, 3, 3, 3]


def test_a_chain_is_one_cluster_but_only_direct_matches_go():
    chain = table([[n, n + 1, n + 2] for n in range(20_000)])
    frame = sqlssj.dedupe(chain, threshold=0.5).pl()
    assert set(frame["cluster_id"]) == {1}
    assert frame["duplicate_of"].to_list() == [n if n % 2 else None for n in range(20_000)]


def test_a_million_copies():
    result = sqlssj.dedupe(pa.table({"name": ["Ann Lee"] * 10**6}), threshold=0.5, remove=True)
    assert rows(result) == [("Ann Lee",)]


@pytest.mark.parametrize(
    ("keep_by", "kept"),
    [(None, "007"), ("seen", "8"), ("seen:min", "9"), ("name:longest", "9"), (["n", "seen"], "8")],
)
def test_removing_keeps_the_chosen_and_the_empty_rows_as_written(tmp_path, keep_by, kept):
    lines = ["id,name,seen,n", "007,Ann Lee,13/01/2024,1.50", "8,ann lee,02/03/2024,1.50",
             "9,Ann  Lee,25/12/2023,1", "10,,01/01/2024,1", "11,,01/01/2024,1"]  # fmt: skip
    (tmp_path / "in.csv").write_text("\n".join(lines))
    result = sqlssj.dedupe(
        tmp_path / "in.csv", on="name", threshold=1, keep_by=keep_by, remove=True
    )
    result.write(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        line for line in lines if line.split(",")[0] in ("id", kept, "10", "11")
    ]


def test_a_prepared_folder_can_be_clustered(tmp_path):
    sets = random_sets(2)
    result = sqlssj.dedupe(sqlssj.prepare(table(sets), tmp_path / "p"), threshold=0.5)
    assert rows(result) == verdicts(sets, list(range(1, 61)), threshold=0.5)


def test_containment_is_refused():
    with pytest.raises(sqlssj.UsageError, match="both ways"):
        sqlssj.dedupe(table([[1]]), threshold=0.5, measure="containment")
