import json

import pyarrow as pa
import pytest

import sqlssj
from tests.similarity.oracles import MEASURES, brute_force, idf, pairs_of, random_sets, rows, table

SETS = random_sets(6, count=260)
MANY, SOME, FEW = SETS[:200], SETS[200:], SETS[252:]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    return sqlssj.prepare(table(MANY), tmp_path_factory.mktemp("many"))


@pytest.mark.parametrize("measure", MEASURES)
def test_one_folder_serves_every_measure_on_either_side(many, measure, engine):
    options = {"measure": measure, "threshold": 3 if measure == "overlap" else 0.55}
    assert pairs_of(sqlssj.join(many, **options, engine=engine)) == brute_force(MANY, **options)
    other = FEW if engine == "local" else SOME
    result = sqlssj.join(table(other), many, **options, engine=engine)
    assert pairs_of(result) == brute_force(other, MANY, **options)
    result = sqlssj.join(many, table(FEW), **options, engine=engine)
    assert pairs_of(result) == brute_force(MANY, FEW, **options)
    assert "found_sets" in [step.step for step in result.stats.steps]


def test_unknown_and_repeated_tokens_count_once(tmp_path):
    folder = sqlssj.prepare(table([[1, 2]]), tmp_path / "p")
    assert rows(sqlssj.join(table([[1, 2, 9, 9]]), folder, threshold=0.5)) == [(1, 1, 2 / 3)]


@pytest.mark.parametrize("weights", [None, "idf"])
def test_sides_prepared_apart_share_one_order(many, tmp_path, weights):
    some = sqlssj.prepare(table(SOME), tmp_path / "some")
    result = sqlssj.join(some, many, threshold=0.4, weights=weights)
    assert pairs_of(result) == brute_force(SOME, MANY, threshold=0.4, weights=weights and idf(SETS))


def test_a_folder_remembers_how_it_was_prepared(tmp_path):
    people = pa.table({"no": ["a", "b"], "name": ["Renée Cole"] * 2, "town": ["Ely", "Rye"]})
    folder = sqlssj.prepare(
        people,
        tmp_path / "p",
        on="name",
        id="no",
        block="town",
        tokens="qgram:3",
        fold_accents=True,
    )
    asked = pa.table({"NAME": ["renee cole"], "town": ["Rye"]})
    assert rows(sqlssj.join(asked, folder, threshold=1, keep="name")) == [
        (1, "b", 1.0, "renee cole", "Renée Cole")
    ]
    for options, message in [
        ({"tokens": "words"}, "prepared with --tokens qgram:3"),
        ({"keep_case": True}, "prepared without --keep-case"),
        ({"right_on": "town"}, "prepared with --on name"),
        ({"keep": "age"}, "no column 'age' to keep"),
    ]:
        with pytest.raises(sqlssj.UsageError, match=message):
            sqlssj.join(asked, folder, threshold=1, **options)


def test_replacing_is_explicit_and_a_failure_keeps_the_old(tmp_path):
    folder = sqlssj.prepare(table([[1], [1]]), tmp_path / "p")
    with pytest.raises(sqlssj.UsageError, match="--replace"):
        sqlssj.prepare(table([[1]]), folder)
    with pytest.raises(sqlssj.UsageError, match="no column"):
        sqlssj.prepare(table([[1]]), folder, on="absent", replace=True)
    assert sqlssj.join(folder, threshold=1).count() == 1
    sqlssj.prepare(table([[1]] * 3), folder, replace=True)
    assert sqlssj.join(folder, threshold=1).count() == 3


def test_a_cut_or_newer_folder_is_refused(tmp_path):
    folder = sqlssj.prepare(table([[1], [1]]), tmp_path / "p")
    next(folder.rglob("sets.parquet")).write_bytes(b"PAR1")
    with pytest.raises(sqlssj.InputError, match="damaged"):
        sqlssj.join(folder, threshold=1)
    manifest = folder / "sqlssj.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    with pytest.raises(sqlssj.InputError, match="version 2"):
        sqlssj.join(folder, threshold=1)
