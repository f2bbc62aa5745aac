from itertools import groupby

import pytest

import sqlssj
from sqlssj.similarity import top_k
from tests.similarity.oracles import MEASURES, brute_force, idf, random_sets, rows, table


def best(k, *given, threshold=0, **options):
    pairs = brute_force(*given, threshold=threshold, both_ways=True, **options)
    return [
        pair
        for _, own in groupby(pairs, key=lambda pair: pair[0])
        for pair in sorted(own, key=lambda pair: (-pair[2], pair[1]))[:k]
    ]


def found(result):
    return [(i, j, round(similarity, 9)) for i, j, similarity in rows(result)]


@pytest.mark.parametrize("two_tables", [False, True])
@pytest.mark.parametrize("measure", MEASURES)
def test_rounds_agree_with_brute_force(measure, two_tables, monkeypatch):
    monkeypatch.setattr(top_k, "FEW_PAIRS", 900)
    sets = random_sets(len(measure), count=90)
    given = (sets[::2], sets[1::2]) if two_tables else (sets,)
    result = sqlssj.join(*map(table, given), top_k=3, measure=measure)
    assert found(result) == best(3, *given, measure=measure)
    assert result.stats.plan["rounds"] > 1


@pytest.mark.parametrize(("k", "threshold"), [(1, None), (2, 0.5), (1000, None)])
def test_with_and_without_a_threshold(k, threshold, engine, monkeypatch):
    monkeypatch.setattr(top_k, "FEW_PAIRS", 2500 if k < 10 else 10**6)
    sets = random_sets(k)
    result = sqlssj.join(table(sets), top_k=k, threshold=threshold, engine=engine)
    assert found(result) == best(k, sets, threshold=threshold or 0)


def test_with_weights():
    sets = random_sets(4)
    result = sqlssj.join(table(sets), top_k=2, measure="cosine", weights="idf")
    assert found(result) == best(2, sets, measure="cosine", weights=idf(sets))


def test_many_copies_cost_no_more_than_their_result():
    result = sqlssj.join(table([[1, 2]] * 100_000), top_k=2)
    assert result.count() == 200_000
    assert rows(result)[:4] == [(1, 2, 1), (1, 3, 1), (2, 1, 1), (2, 3, 1)]


@pytest.mark.parametrize("prepared_side", [0, 1])
def test_against_a_prepared_collection(prepared_side, tmp_path, monkeypatch):
    monkeypatch.setattr(top_k, "FEW_PAIRS", 900)
    sets = random_sets(8, count=220)
    given = [sets[:-8], sets[-8:]] if prepared_side == 0 else [sets[-8:], sets[:-8]]
    inputs = list(map(table, given))
    inputs[prepared_side] = sqlssj.prepare(inputs[prepared_side], tmp_path / "p")
    assert found(sqlssj.join(*inputs, top_k=2)) == best(2, *given)
