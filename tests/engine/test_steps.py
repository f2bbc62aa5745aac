import duckdb
import pytest

from sqlssj.engine import step_files
from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, WHOLE, Definition, Drop, Step, by_key, fuse
from tests.splitting import SplittingRunner

FILE = """\
SET VARIABLE least = 2;

-- Counts; each token once.
-- Reads:  words(token, doc), split by token, doc
--         stop_words(token), whole
--         others, split anyhow
CREATE OR REPLACE VIEW counts AS
SELECT token, ';' AS mark
-- not the end;
FROM words;

DROP TABLE words;
"""


def test_a_step_file_gives_steps_with_their_needs(monkeypatch, tmp_path):
    (tmp_path / "counts.sql").write_text(FILE)
    monkeypatch.setattr(step_files, "source_path", tmp_path.joinpath)
    definition, step, drop = step_files.load("counts.sql")
    assert (definition, drop) == (Definition("SET VARIABLE least = 2;"), Drop("words"))
    assert (step.name, step.view) == ("counts", True)
    assert step.select.endswith("FROM words")
    assert step.needs == {"words": by_key("token", "doc"), "stop_words": WHOLE, "others": ANYHOW}


def test_fusing_keeps_texts_comments_and_inner_tables():
    first = Step("first", "SELECT 'two\nlines' AS text -- a remark", about="x\nDROP TABLE y;")
    last = Step("last", "WITH again AS (FROM first) FROM again")
    assert duckdb.connect().sql(fuse([first, last]).select).fetchall() == [("two\nlines",)]


@pytest.mark.parametrize(("need", "right"), [(by_key("k"), True), (WHOLE, True), (ANYHOW, False)])
def test_the_splitting_runner_exposes_a_need_that_is_too_weak(need, right):
    run = Run(engine=SplittingRunner())
    run.issue(Step("a", "SELECT i % 4 AS k FROM range(100) AS t (i)"))
    groups = Result(run, Step("groups", "SELECT k, count(*) FROM a GROUP BY k", {"a": need}))
    assert (groups.count() == 4) == right


def test_the_splitting_runner_hides_an_input_that_is_not_declared():
    run = Run(engine=SplittingRunner())
    run.issue(Step("a", "SELECT 1"), Step("b", "SELECT 2"))
    with pytest.raises(Exception, match="name b does not exist"):
        Result(run, Step("both_", "FROM a, b", {"a": ANYHOW})).count()
