import copy
import json
import random

import pytest

import sqlssj
from sqlssj.checks.griffin.rules import translate


def source(name, file):
    config = {"format": "csv", "paths": [file], "options": {"header": "true"}}
    return {"name": name, "connectors": [{"type": "file", "config": config}]}


def job(rule="src.id = tgt.id", **changes):
    rules = [{"dsl.type": "griffin-dsl", "dq.type": "ACCURACY", "name": "m", "rule": rule}]
    sources = [source("src", "source.csv"), source("tgt", "target.csv")]
    return {"name": "job", "data.sources": sources, "evaluate.rule": {"rules": rules}} | changes


@pytest.fixture
def run(tmp_path):
    def run(definition, **options):
        (tmp_path / "job.json").write_text(json.dumps(definition))
        return sqlssj.run_griffin(tmp_path / "job.json", **options)

    return run


def test_the_rule_form_gives_griffins_own_values(shared, engine):
    file = shared / "griffin" / "_accuracy-batch-griffindsl.old-1aa8995a.json"
    result = sqlssj.run_griffin(file, engine=engine)
    assert result.metrics == {
        "accu": {"total_count": 50, "miss_count": 4, "matched_count": 46, "matchedFraction": 0.92}
    }
    assert sorted(result.measures["accu"].pl()["user_id"]) == [10039, 10044, 10050, 10050]


def test_the_measure_form_gives_griffins_own_values(shared, engine):
    result = sqlssj.run_griffin(
        shared / "griffin" / "_accuracy-batch-griffindsl.json", engine=engine
    )
    assert result.metrics == {"accuracy_measure": {"total": 50, "accurate": 45, "inaccurate": 5}}
    statuses = result.measures["accuracy_measure"].pl()["__status"].to_list()
    assert (statuses.count("good"), statuses.count("bad")) == (45, 5)


@pytest.mark.parametrize(
    ("rule", "missed"),
    [
        ("src.id = tgt.id AND src.`full name` = tgt.name", ["2", "4"]),
        ("src.id = tgt.id && upper(src.`full name`) = tgt.name.upper()", ["3", "4"]),
        ('src.id = tgt.id && src.`full name` = "ann" || src.id = 4', ["2", "3"]),
        ("src.id = tgt.id AND !(src.`full name` RLIKE '^\\\\w+b$')", ["2", "4"]),
        ("SRC.id + 1 BETWEEN (tgt.id, tgt.id) AND tgt.name IS NOT NULL", ["2", "3", "4"]),
        ("src.id NOT IN (1, 2) AND src.id * 1000 <= 3s", ["1", "2", "4"]),
        ("src.`full name` LIKE 'a%'", ["2", "4"]),  # row 3 has only NULLs there, so is no miss
        ("concat(src.id, src.`full name`) = concat(tgt.id, nvl(tgt.name, ''))", ["2", "3", "4"]),
    ],
)
def test_rules_have_griffins_meaning(csv, run, rule, missed):
    csv("id,full name|1,ann|2,bob|3,|4,dee", "id,name|1,ann|2,BOB|3,")
    assert run(job(rule)).measures["m"].pl()["id"].to_list() == missed


def test_a_null_column_equals_empty_text_only_in_the_rule_form(table, run):
    tables = {
        "src": table("id, v", "(1, NULL), (2, NULL)"),
        "tgt": table("id, v", "(1, ''), (2, NULL)"),
    }
    assert run(job("src.id = tgt.id AND src.v = tgt.v"), table=tables).metrics["m"]["miss"] == 0
    config = {"ref.source": "tgt", "expr": [{"source.col": "v", "ref.col": "v"}]}
    measures = [{"name": "pairs", "type": "accuracy", "data.source": "src", "config": config}]
    result = run(job(measures=measures), table=tables, measure="pairs", min_fraction=0.5)
    assert result.metrics == {"pairs": {"total": 2, "accurate": 0, "inaccurate": 2}}
    assert not result


def test_a_schema_names_and_types_csv_columns(csv, run):
    csv("01,a|2,b", "id,v|1,a")
    definition = job()
    config = definition["data.sources"][0]["connectors"][0]["config"]
    config |= {"options": {}, "schema": [{"name": "id", "type": "int"}]}
    assert run(definition).metrics["m"] == {
        "total": 2,
        "miss": 1,
        "matched": 1,
        "matchedFraction": 0.5,
    }


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        (job(measures=[{"type": "profiling"}]), "'profiling' is not supported"),
        (job(**{"process.type": "streaming"}), "'streaming' is not supported"),
        (job(**{"data.sources": [{"name": n, "connector": {"type": "HIVE"}} for n in "ab"]}),
         "'hive' connector.*--table a=PATH"),
        (job(**{"data.sources": [source(n, "gone.csv") for n in "ab"]}), "gone.csv: no such"),
        (job("soundex(src.id) = tgt.id"), "'soundex' is not supported"),
        (job("src.id = = tgt.id"), r"\n {11}\^"),
        (job("src.idd = tgt.id"), "Did you mean 'id'"),
        ([], "one JSON object"),
    ],
)  # fmt: skip
def test_what_cannot_run_is_refused_by_name(csv, run, definition, words):
    csv("id|1", "id|1")
    with pytest.raises(sqlssj.SqlssjError, match=words):
        run(definition)


def test_random_rules_translate_or_raise_our_own_errors():
    words = "src.a tgt.b src.`x y` = != < && || AND not ! ( ) , [ ] 'a' \"b 1 2.5 3h null is in"
    words = [
        *words.split(),
        "between",
        "rlike",
        "upper(",
        "substr(",
        ".",
        "-",
        "/",
        "\\",
        "\0",
        "`",
    ]
    pick, translated = random.Random(0), 0
    rules = ["src.a " + " ".join(pick.choices(words, k=pick.randrange(7))) for _ in range(3000)]
    nested = ["!" * 50_000 + "src.a", "(" * 30_000 + "src.a" + ")" * 30_000]
    for rule in [*rules, *nested, "substr(1, " * 60 + "src.a" + ", 1)" * 60]:
        try:
            translated += "source." in translate(rule, {"src": "source", "tgt": "target"})
        except sqlssj.UsageError as error:
            assert str(error)
    assert translated > 300


def test_damaged_job_files_raise_our_own_errors(csv, run):
    csv("id|1", "id|1")
    pick, refused = random.Random(0), 0
    for _ in range(40):
        definition = holder = copy.deepcopy(job())
        while True:
            key = pick.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if isinstance(holder[key], str) or pick.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = pick.choice([None, 1, "", "x", [], [1], {}, [{}]])
        try:
            assert run(definition).passed
        except sqlssj.SqlssjError:
            refused += 1
    assert refused > 10
