import gzip
import logging
import random
from fractions import Fraction

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import sqlssj
from sqlssj.engine.run import Run
from sqlssj.similarity import matching
from tests.similarity.oracles import (
    MEASURES,
    RATIOS,
    brute_force,
    idf,
    pairs_of,
    random_sets,
    rows,
    table,
)


def sides(seed, two_tables, **shape):
    sets = random_sets(seed, **shape)
    return (sets[::2], sets[1::2]) if two_tables else (sets,)


@pytest.mark.parametrize("two_tables", [False, True])
@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_agrees_with_brute_force(measure, two_tables, engine):
    thresholds = [1, 3] if measure == "overlap" else ["1/3", "0.5", "0.8", "1"]
    for seed, threshold in enumerate(thresholds):
        given = sides(seed, two_tables, count=80)
        expected = brute_force(*given, threshold=threshold, measure=measure)
        result = sqlssj.join(
            *map(table, given), threshold=threshold, measure=measure, engine=engine
        )
        assert pairs_of(result) == expected
        assert result.count() == len(expected) > 0


@pytest.mark.parametrize(
    "plan",
    [
        {"by_size": False, "split_from": 0, "bitmap_words": 1, "long_sets": False},
        {"by_size": False, "split_from": 20, "bitmap_words": 3, "long_sets": True},
        {"by_size": False, "split_from": 2**62, "bitmap_words": 8, "long_sets": False},
        {"by_size": True, "batch_sets": 4, "bitmap_words": 2, "long_sets": True},
    ],
    ids=["all-split", "some-split", "none-split", "by-size"],
)
@pytest.mark.parametrize("measure", MEASURES)
def test_every_plan_gives_the_same_pairs(plan, measure, monkeypatch, engine):
    def include(run: Run, *names):
        for name in names:
            plain(run, name)
            if name == "plan":
                run.set(**plan)

    plain = matching.include
    monkeypatch.setattr(matching, "include", include)
    chance = random.Random(f"{plan}{measure}{engine == 'local'}")
    given = sides(chance.randrange(100), chance.random() < 0.5, count=90)
    threshold = chance.choice([1, 2, 4] if measure == "overlap" else [0.1, 0.25, 0.5, 0.6, 0.75])
    result = sqlssj.join(*map(table, given), threshold=threshold, measure=measure, engine=engine)
    assert pairs_of(result) == brute_force(*given, threshold=threshold, measure=measure)


@pytest.mark.parametrize("threshold", [0.2, 0.7])
def test_long_sets_over_a_large_universe(threshold, engine):
    sets = random_sets(5, count=120, universe=9000, longest=700)
    result = sqlssj.join(table(sets), threshold=threshold, engine=engine)
    assert pairs_of(result) == brute_force(sets, threshold=threshold)
    assert result.stats.plan["verification"] == "bitmaps of frequent tokens"


@pytest.mark.parametrize("two_tables", [False, True])
@pytest.mark.parametrize("measure", RATIOS)
def test_idf_weights_agree_with_brute_force(measure, two_tables, engine):
    for seed, threshold in enumerate([0.3, 0.7]):
        given = sides(seed, two_tables, count=150, universe=300)
        result = sqlssj.join(
            *map(table, given), threshold=threshold, measure=measure, weights="idf", engine=engine
        )
        assert pairs_of(result) == brute_force(
            *given, threshold=threshold, measure=measure, weights=idf(*given)
        )


@pytest.mark.parametrize("weights", [None, "idf"])
def test_a_block_only_removes_pairs_across_blocks(weights):
    sets = random_sets(3)
    blocks = [row % 3 for row in range(len(sets))]
    result = sqlssj.join(table(sets, b=blocks), threshold=0.4, block="b", weights=weights)
    everywhere = brute_force(sets, threshold=0.4, weights=weights and idf(sets))
    assert pairs_of(result) == [pair for pair in everywhere if (pair[0] - pair[1]) % 3 == 0]


def test_blocks_compare_by_value_and_null_matches_nothing():
    left = pa.table({"t": ["a", "a", "a"], "year": [1999, None, 2000]})
    right = pa.table({"t": ["a", "a"], "y": [1999.0, None]})
    result = sqlssj.join(left, right, on="t", block="year", right_block="y", threshold=1)
    assert rows(result) == [(1, 1, 1.0)]


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        (["a b c d e f g h i", "a b c d e f g h i j"], {"threshold": 0.9}, [0.9]),
        (["a a b", "a a"], {}, [0.5]),
        (["ab", "ab"], {"tokens": "qgram:3"}, [1]),
        (["王小明", "王小明"], {}, [1]),
        (["王小明", "王大明"], {}, [0.5]),
        (["Straße, No.5", "STRASSE no 5"], {}, [1]),
        (["café x", "cafe\u0301 x"], {}, [1]),
        (["café x", "cafe x"], {}, [1 / 3]),
        (["café x", "cafe x"], {"fold_accents": True}, [1]),
        (["Ab x", "ab x"], {"keep_case": True}, [1 / 3]),
        (["a-b\tc", "a-b\u00a0d"], {"tokens": "whitespace"}, [1 / 3]),
        (["new york; rome", "rome;oslo"], {"tokens": "split:;"}, [1 / 3]),
        (["O’Neil–Ray", "o'ne\u00adil-ray"], {"tokens": "qgram:3"}, [1]),
        (["abcd", "abce"], {"tokens": "qgram:2"}, [0.5]),
        (["ab" * 200 + "c", "abab"], {"tokens": "qgram:3"}, [2 / 3]),
        (["नमस्ते दुनिया", "नमस्ते"], {}, [0.5]),
        (["a b c d e", "a b c d e f"], {"threshold": 5 / 6}, [5 / 6]),
        (["a b c d e", "a b c d e f"], {"threshold": "0.8333333334"}, []),
    ],
)
def test_small_cases(texts, options, expected):
    result = sqlssj.join(pa.table({"text": texts}), **{"threshold": 0.1, **options})
    assert [similarity for _, _, similarity in rows(result)] == expected


def test_tokens_of_one_side_count_towards_the_size():
    assert rows(sqlssj.join(table([[1]]), table([[1, 2, 3, 4, 5]]), threshold=0.2)) == [(1, 1, 0.2)]


def test_identical_records_are_never_capped_nor_listed_to_be_counted():
    assert len(rows(sqlssj.join(pa.table({"n": ["Ann Lee"] * 50}), threshold=1))) == 1225
    assert sqlssj.join(table([[1, 2]] * 200_000), threshold=1).count() == 19_999_900_000


def test_empty_records_match_nothing_and_are_reported(caplog):
    with caplog.at_level(logging.WARNING, "sqlssj"):
        result = sqlssj.join(pa.table({"n": ["", None, "...", "", "a", "a"]}), threshold=0.1)
    assert rows(result) == [(5, 6, 1.0)]
    assert "4 of 6 records are empty" in caplog.text


@pytest.mark.parametrize("sets", [[], [[]], [[1]], [[1], [2]]])
@pytest.mark.parametrize("options", [{}, {"weights": "idf"}, {"top_k": 1}, {"algorithm": "cj"}])
def test_inputs_without_pairs(sets, options):
    result = sqlssj.join(table(sets), threshold=0.5, **options)
    assert (rows(result), result.count()) == ([], 0)


def test_columns_pool_and_are_carried():
    left = pl.DataFrame({"k": ["x"], "first": ["Ann"], "last": ["Lee"], "order": [7]})
    right = pl.DataFrame({"no": [5, 6], "name": ["Bo", "lee ann"], "ORDER": [1, 2], 'a"b': [3, 4]})
    result = sqlssj.join(
        left, right, on=["first", "last"], right_on="name", id="k", right_id="no",
        keep=["order", 'a"b'], threshold=1,
    )  # fmt: skip
    assert result.pl().to_dicts() == [
        {"left_id": "x", "right_id": 6, "similarity": 1, "left_order": 7, "right_ORDER": 2,
         'right_a"b': 4}
    ]  # fmt: skip


def test_ids_come_back_as_they_were_written(tmp_path):
    (tmp_path / "t.csv").write_text("id,name\n007,Ann Lee\n7,Ann Lee\n")
    assert rows(sqlssj.join(tmp_path / "t.csv", id="id", threshold=1)) == [("007", "7", 1.0)]


def test_a_callers_connection_is_left_as_it_was():
    con, sets = duckdb.connect(), random_sets(1)
    result = sqlssj.join(table(sets), threshold=0.5, connection=con)
    assert pairs_of(result) == brute_force(sets, threshold=0.5)
    assert con.sql("SHOW ALL TABLES").fetchall() == []


@pytest.mark.parametrize("measure", MEASURES)
def test_a_sweep_counts_what_each_threshold_would_give(measure, engine):
    sets = random_sets(2)
    lowest = 2 if measure == "overlap" else 0.33
    swept = rows(
        sqlssj.join(table(sets), threshold=lowest, measure=measure, sweep=True, engine=engine)
    )
    assert swept[0][0] == lowest
    assert len(swept) > 10
    for threshold, pairs in swept:
        assert pairs == len(brute_force(sets, threshold=threshold, measure=measure))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0}, "above 0 and at most 1"),
        ({"threshold": 80}, "above 0 and at most 1"),
        ({"threshold": float("nan")}, "above 0 and at most 1"),
        ({"threshold": None}, "Give --threshold"),
        ({"measure": "overlap"}, "whole number"),
        ({"measure": "jacard"}, "jaccard"),
        ({"tokens": "qgram:0"}, "qgram:N"),
        ({"on": "nmae"}, "no column 'nmae'"),
        ({"on": None}, "Name the column"),
        ({"id": "name"}, "repeats 'a'"),
        ({"id": "gap"}, "is empty in 1"),
        ({"right_on": "name"}, "second table"),
        ({"top_k": 0}, "--top-k"),
        ({"weights": "tf"}, "idf"),
        ({"algorithm": "cj", "measure": "dice"}, "metric"),
        ({"algorithm": "vj", "weights": "idf"}, "cannot serve --weights"),
    ],
)
def test_bad_usage_names_its_cause(options, message):
    frame = pa.table({"name": ["a", "a"], "gap": [1, None]})
    with pytest.raises(sqlssj.SqlssjError, match=message):
        sqlssj.join(frame, **{"on": "name", "threshold": 0.5, **options})


@pytest.mark.parametrize(
    ("name", "threshold", "pairs"),
    [
        ("retail", 0.9, 563_005),
        ("retail", 0.7, 609_104),
        ("retail", 0.5, 5_081_632),
        ("retail", 0.3, 21_689_652),
        ("names3g", 0.9, 38),
        ("names3g", 0.7, 5_436),
        ("pypi", 0.9, 27_589_782),
        ("manpages", 0.9, 36_646),
        ("manpages", 0.7, 1_980_481),
    ],
)
def test_public_sets(shared, tmp_path, name, threshold, pairs):
    file = tmp_path / "sets.txt"
    file.write_bytes(gzip.decompress((shared / "sets" / f"{name}.txt.gz").read_bytes()))
    assert sqlssj.join(file, threshold=threshold).count() == pairs


@pytest.mark.parametrize(
    ("threshold", "pairs", "gold"), [(0.5, 2943, 2206), (Fraction(4, 5), 2403, 2119)]
)
def test_two_bibliographies(shared, threshold, pairs, gold):
    folder = shared / "records" / "dblp_acm"
    result = sqlssj.join(
        folder / "dblp.csv", folder / "acm.csv", on="title", id="id", threshold=threshold
    )
    found = {(i, j) for i, j, _ in rows(result)}
    assert len(found) == pairs
    assert len(found & set(pl.read_csv(folder / "gt.csv", separator="%").iter_rows())) == gold


def test_each_ideograph_is_a_word():
    texts = pl.DataFrame({"text": ["東京タワーの本, Vol.2", "本の タワー vol 2 京東", "東京"]})
    assert sqlssj.join(texts, threshold=1).pl().rows() == [(1, 2, 1.0)]


def test_sets_too_small_to_match_do_not_sway_the_planner():
    chance = random.Random(0)
    small = [[n, n + 1] for n in range(20_000)]
    large = [chance.sample(range(20_000), 12) for _ in range(2_000)]
    result = sqlssj.join(table(small + large), threshold=10, measure="overlap")
    assert result.count() == 0
    assert result.stats.plan["signatures"].startswith("prefix tokens")
