import json
import math
import random
from collections import defaultdict
from itertools import combinations, product
from statistics import mean

import polars as pl
import pytest
from scipy.stats import kendalltau, rankdata

import sqlssj
from sqlssj import rank_layouts

DIMENSIONS = ["schema", "partition", "format"]
GRID = list(product(["st", "vt", "pt"], ["subject", "predicate"], ["orc", "csv", "avro"]))
QUERIES = ["a", "b", "c"]
STUDY = {
    "100M": [0.685, 0.565, 0.250, 0.815, 0.486, 0.199, 0.708, 0.609, 0.486, 0.198],
    "250M": [0.819, 0.505, 0.176, 0.829, 0.384, 0.287, 0.728, 0.712, 0.444, 0.115],
}
OPTIONS = ["vt", "pt", "st", "subject", "horizontal", "predicate", "orc", "parquet", "avro", "csv"]


def table(times, **columns):
    """`times` maps a layout and a query to the seconds of each run."""
    return pl.DataFrame(
        [
            dict(zip(DIMENSIONS, layout, strict=True), query=query, seconds=each, **columns)
            for (layout, query), runs in times.items()
            for each in runs
        ],
        schema_overrides={"seconds": pl.Float64},
    )


def schemas(**runs):
    """Layouts that differ in their schema, with a list of runs for each query."""
    times = {
        ((schema, "subject", "orc"), query): each
        for schema, queries in runs.items()
        for query, each in zip(QUERIES, queries, strict=False)
    }
    return table(times)


def drawn(seed):
    rng = random.Random(seed)
    return {cell: [rng.lognormvariate(0, 1) for _ in range(2)] for cell in product(GRID, QUERIES)}


def found(timings, **options):
    [only] = rank_layouts(timings, **options).datasets.values()
    return only


def scores(findings, column="score"):
    return dict(findings.scores.select("option", column).rows())


def test_with_ties_off_the_spark_studys_scores_are_reproduced(shared):
    file = shared / "spark-timings/sp2bench.csv"
    whole = rank_layouts(file, ties=False)
    nine = rank_layouts(file, ties=False, query="q1,q2,q3,q4,q5,q6,q8,q10,q11")
    for size, published in STUDY.items():
        expected = pytest.approx(dict(zip(OPTIONS, published, strict=True)), abs=0.0005)
        assert scores(whole.datasets[size], "common_score") == expected
        assert scores(nine.datasets[size]) == expected


def test_the_queries_that_the_study_did_not_run_count_against_pt(shared):
    ranking = rank_layouts(shared / "spark-timings/sp2bench.csv")
    assert (ranking.recommendation.dataset, ranking.recommendation.schema) == ("250M", "vt")
    for each in ranking.datasets.values():
        assert set(each.layouts["schema"].tail(12)) == {"pt"}
        assert "pt" not in each.layouts.filter("pareto")["schema"]
        assert scores(each)["pt"] < scores(each, "common_score")["pt"]
        for query in each.queries.filter(pl.col("query").is_in(["q7", "q9"])).to_dicts():
            assert query["best"][:2] != query["worst"][:2] == "pt"


@pytest.mark.parametrize("seed", range(4))
def test_without_ties_everything_follows_its_definition(seed):
    runs = drawn(seed)
    times = {cell: mean(each) for cell, each in runs.items()}
    findings = found(table(runs), ties=False, top=4, worst=7)

    points = defaultdict(list)
    for (layout, query), place in product(times, range(3)):
        rest = [each for each in range(3) if each != place]
        group = [other for other in GRID if all(other[i] == layout[i] for i in rest)]
        rank = rankdata([times[each, query] for each in group])[group.index(layout)]
        points[layout[place]].append((len(group) - rank) / (len(group) - 1))
    assert scores(findings) == pytest.approx({name: mean(each) for name, each in points.items()})

    order = sorted(GRID, key=lambda layout: math.prod(times[layout, q] for q in QUERIES))
    assert findings.layouts.select(DIMENSIONS).rows() == order
    front = [
        a for a in order if not any(all(times[b, q] < times[a, q] for q in QUERIES) for b in GRID)
    ]
    assert findings.layouts.filter("pareto").select(DIMENSIONS).rows() == front

    by_time = {q: sorted(GRID, key=lambda layout: times[layout, q]) for q in QUERIES}
    low = mean(layout in by_time[q][-7:] for layout in order[:4] for q in QUERIES)
    assert findings.conformance["conformance"][0] == pytest.approx(1 - low)
    ends = [("-".join(each[0]), "-".join(each[-1])) for each in by_time.values()]
    assert findings.queries.select("best", "worst").rows() == ends


def test_coherence_is_the_kendall_distance_from_the_smaller_size_to_the_larger():
    both = pl.concat([table(drawn(1), dataset="1M"), table(drawn(2), dataset="50k")])
    ranking = rank_layouts(both, ties=False)
    places = [each.layouts.sort("layout")["place"].to_list() for each in ranking.datasets.values()]
    distance = pytest.approx((1 - kendalltau(*places).statistic) / 2)
    assert ranking.coherence.row(0) == ("50k", "1M", "overall", distance)
    assert ranking.recommendation.dataset == "1M"


@pytest.mark.parametrize(
    ("vt", "st", "score"),
    [
        ([1.0, 1.0, 1.0], [1.04, 1.04, 1.04], 0.5),
        ([1.0, 1.0, 1.0], [1.2, 1.2, 1.2], 1),
        ([0.6, 1.0, 1.4], [0.8, 1.2, 1.6], 0.5),
        ([0.1, 0.1, 0.1], [1.0, 1.0, 10.0], 1),
        ([1.0], [1.2], 1),
    ],
)
def test_a_difference_within_the_tolerance_or_the_noise_is_a_tie(vt, st, score):
    timings = schemas(vt=[vt], st=[st])
    assert scores(found(timings)) == {"vt": score, "st": 1 - score}
    assert scores(found(timings, ties=False)) == {"vt": 1, "st": 0}


def test_pure_noise_is_nearly_all_ties():
    rng = random.Random(0)
    runs = {cell: [rng.lognormvariate(0, 0.2) for _ in range(5)] for cell in product(GRID, QUERIES)}
    findings = found(table(runs))
    assert all(abs(each - 0.5) < 0.05 for each in scores(findings).values())
    assert findings.gaps.is_empty()
    assert findings.dependencies.is_empty()


@pytest.mark.parametrize("runs", [[], [None], [0.001, None], [math.nan], [math.inf]])
def test_a_missing_run_loses_to_any_time(runs):
    ranking = rank_layouts(schemas(pt=[[0.001], runs], vt=[[5], [500]]))
    [findings] = ranking.datasets.values()
    assert ranking.recommendation.schema == "vt"
    assert findings.layouts.select("schema", "pareto").rows() == [("vt", True), ("pt", False)]
    assert findings.queries.select("best", "worst").row(1) == ("vt-subject-orc", "pt-subject-orc")


def test_a_time_out_loses_even_if_it_has_a_time():
    timings = schemas(pt=[[1]], st=[[1]], vt=[[9]]).with_columns(
        status=pl.Series(["Timeout", "error", "OK"])
    )
    assert scores(found(timings)) == {"vt": 1, "pt": 0, "st": 0}


def test_an_answer_that_is_outvoted_loses():
    timings = schemas(pt=[[1, 1, 1]], st=[[5]], vt=[[9]])
    findings = found(timings.with_columns(answer=pl.Series(["x", "x", "x", "y", "y"])))
    assert findings.layouts["schema"].to_list() == ["st", "vt", "pt"]


def test_a_recommendation_says_what_it_did_not_finish():
    choice = rank_layouts(schemas(vt=[[1], [None]], st=[[2], [None]])).recommendation
    assert (choice.schema, choice.unfinished) == ("vt", ["b"])


def test_queries_are_short_medium_or_long():
    lengths = found(schemas(vt=[[0.1], [1], [30]])).queries["length"]
    assert lengths.to_list() == ["short", "medium", "long"]


def test_a_winner_that_depends_on_another_dimension_is_found():
    def seconds(schema, partition, format):
        fastest = "avro" if schema == "pt" else "orc"
        return [1 if format == fastest else 2]

    findings = found(table({(each, "a"): seconds(*each) for each in GRID}))
    columns = ["dimension", "given", "value", "winner", "usual_winner"]
    exceptions = findings.dependencies.filter(dimension="format").select(columns).rows()
    assert exceptions == [("format", "schema", "pt", "avro", "orc")]


def test_a_large_gap_gets_the_costs_that_grew():
    findings = found(
        schemas(pt=[[1]], vt=[[1.5]], st=[[8]]).with_columns(
            joins=pl.Series([0, 6, 6]),
            rows_scanned=pl.Series([100, 200, 900]),
            intermediate_rows=pl.Series([50, 50, 55]),
            shuffle_bytes=pl.Series([10, 20, 300]),
        )
    )
    [gap] = findings.gaps.to_dicts()
    assert (gap["slow"], gap["fast"], gap["ratio"]) == ("st-subject-orc", "pt-subject-orc", 8)
    assert gap["explanation"] == (
        "9.0x the rows scanned, joins 6 against 0; on several workers, 30.0x the bytes shuffled"
    )
    shares = findings.causes.select("gaps", "joins", "rows_scanned", "intermediate_rows", "skew")
    assert shares.rows() == [(2, 0.5, 1, 0, None)]


def test_no_cause_is_made_up():
    timings = schemas(vt=[[1]], st=[[8]])
    assert found(timings).gaps["explanation"].to_list() == [None]
    [said] = found(timings.with_columns(joins=2)).gaps["explanation"]
    assert said == "no cost measured on one machine grew"


def test_of_layouts_that_tie_the_one_that_shuffles_least_is_recommended():
    timings = schemas(vt=[[1]], pt=[[1.01]], st=[[2]]).with_columns(
        shuffle_bytes=pl.Series([900, 100, 0]), data=pl.lit("my data.nt")
    )
    choice = rank_layouts(timings).recommendation
    assert choice.tied_with == ["vt-subject-orc"]
    assert choice.command == (
        "sqlssj rdf load 'my data.nt' --store DIR --schema pt --partition subject --format orc"
    )


def test_a_layout_that_we_cannot_write_gets_no_command():
    assert rank_layouts(schemas(extvt=[[1]], vt=[[2]])).recommendation.command is None


@pytest.mark.parametrize("seed", range(6))
def test_any_part_of_a_grid_gives_a_front_valid_json_and_the_same_in_any_order(seed):
    rng = random.Random(seed)
    layouts = rng.sample(GRID, [1, 2, 3, 5, 9, 18][seed])
    runs = {
        cell: [rng.choice([None, 1, 1.04, 1.08, 3, 3])]
        for cell in product(layouts, QUERIES)
        if rng.random() < 0.9
    }
    timings = table(runs | {(layouts[0], "a"): [1]})
    ranking = rank_layouts(timings)
    json.dumps(ranking.to_dict(), allow_nan=False)
    standings = ranking.datasets["data"].layouts
    assert ranking.recommendation.layout in standings.filter("pareto")["layout"]
    assert all(a <= b for a, b in combinations(standings["failures"], 2))
    assert rank_layouts(timings.reverse()).recommendation.layout == ranking.recommendation.layout


def test_timings_as_a_spreadsheet_saves_them(tmp_path):
    (tmp_path / "t.csv").write_text(
        "Run times\n\nSchema;Partition;Format;Query;Seconds;Note\n"
        "VT;Subject;ORC;a;1,5;\n vt ;subject;orc;b;2,25;\n;;;;;\nST;subject;orc;A;3;x\n"
        "st;subject;orc;b;N/A;\n",
        encoding="utf-8-sig",
    )
    clean = schemas(vt=[[1.5], [2.25]], st=[[3], [None]])
    assert rank_layouts(tmp_path / "t.csv").to_dict() == rank_layouts(clean).to_dict()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop("format"), "no column 'format'"),
        (lambda t: t.clear(), "no rows"),
        (lambda t: t.with_columns(seconds=0), "above 0"),
        (lambda t: t.with_columns(seconds=pl.lit("3 s")), "'3 s' in column 'seconds'"),
        (lambda t: t.with_columns(seconds=None), "No layout finished"),
        (lambda t: t.with_columns(query=pl.lit(" ")), "has no query"),
        (lambda t: t.with_columns(version=2), "later release"),
        (lambda t: t.with_columns(setup=pl.Series(["x", "y"])), "differ in their data"),
        (lambda t: t.sample(4000, with_replacement=True).with_columns(schema=pl.row_index()),
         "over the limit"),
    ],
)  # fmt: skip
def test_bad_timings_are_refused(change, message):
    with pytest.raises(sqlssj.SqlssjError, match=message):
        rank_layouts(change(schemas(vt=[[1]], st=[[2]])))


def test_the_report_has_plots_and_keeps_names_as_text(tmp_path):
    name = "<script>alert(1)</script>"
    timings = table({(each, name): [1 + GRID.index(each)] for each in GRID[:4]}, dataset=name)
    rank_layouts(timings.with_columns(shuffle_bytes=5), report=tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert html.count("<svg") == 4
    assert "<script" not in html
    assert "--schema st --partition subject --format orc" in html
