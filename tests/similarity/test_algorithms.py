import random

import pytest

import sqlssj
from sqlssj.similarity import matching
from sqlssj.similarity.algorithms import ALGORITHMS
from tests.similarity.oracles import brute_force, pairs_of, random_sets, table

NAMED = [name for name in ALGORITHMS if name != "auto"]


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(matching, "CHUNK_SETS", 7)


@pytest.mark.parametrize("algorithm", NAMED)
def test_self_joins_agree_with_brute_force(algorithm):
    for seed, threshold in enumerate([0.1, 0.3, 0.5, 0.6, 0.75, 0.9, 1]):
        sets = random_sets(seed, count=100, longest=6 + 3 * seed)
        result = sqlssj.join(table(sets), threshold=threshold, algorithm=algorithm)
        assert pairs_of(result) == brute_force(sets, threshold=threshold)


@pytest.mark.parametrize("algorithm", NAMED)
def test_two_tables_and_each_measure_that_it_serves(algorithm, engine):
    chance = random.Random(f"{algorithm}{engine == 'local'}")
    for measure in ALGORITHMS[algorithm].measures:
        sets = random_sets(chance.randrange(100), count=100)
        given = (
            (sets[::2], sets[1::2]) if measure == "jaccard" or chance.random() < 0.5 else (sets,)
        )
        threshold = chance.choice([2, 3] if measure == "overlap" else [0.2, 0.5, 0.7, 0.85])
        result = sqlssj.join(
            *map(table, given),
            threshold=threshold,
            measure=measure,
            algorithm=algorithm,
            engine=engine,
        )
        assert pairs_of(result) == brute_force(*given, threshold=threshold, measure=measure)


def test_empty_parts_are_keys_too():
    sets = [[0, 3, 6, 9, 12], [0, 3, 6, 9, 12, 15]]
    assert pairs_of(sqlssj.join(table(sets), threshold=0.7, algorithm="gj")) == [
        (1, 2, 0.833333333)
    ]


def test_a_comparison_has_a_row_for_each_run(tmp_path):
    sets, page = random_sets(1, count=200), tmp_path / "page.html"
    frame = sqlssj.compare_algorithms(table(sets), threshold=0.6, workers=[2, 64], report=page).pl()
    assert frame["algorithm"].unique(maintain_order=True).to_list() == list(ALGORITHMS)
    assert set(frame["pairs"]) == {len(brute_force(sets, threshold=0.6))}
    assert frame.null_count().sum_horizontal().item() == 0
    by_name = {row["algorithm"]: row for row in frame.to_dicts() if row["workers"] == 64}
    assert by_name["auto"]["candidates"] < by_name["vj"]["candidates"] < by_name["cj"]["candidates"]
    assert (
        by_name["vs"]["replication"] > by_name["ff"]["replication"] > by_name["vj"]["replication"]
    )
    assert by_name["ff"]["straggler"] > by_name["vs"]["straggler"] >= 1
    assert page.read_text().count("<svg") == 5


def test_a_comparison_says_what_did_not_run():
    frame = sqlssj.compare_algorithms(
        table(random_sets(1)), measure="dice", threshold=[0.5, 0.9], time_limit=1e-4, workers=[]
    ).pl()
    status = {(row["algorithm"], row["threshold"]): row["status"] for row in frame.to_dicts()}
    assert [status["vj", 0.9], status["vj", 0.5], status["cj", 0.9]] == [
        "time limit", "not tried", "cannot serve",
    ]  # fmt: skip
