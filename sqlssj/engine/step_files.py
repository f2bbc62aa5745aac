"""Reads the project's SQL files as instructions for a run.

A file is plain SQL. Each statement ends with a semicolon at the end of a line. A step is a
`CREATE TABLE` or `CREATE VIEW` whose comment declares its inputs, one a line:

    -- Reads:  sets(set_id, tokens), split anyhow
    --         signatures(token, set_id), split by token
    --         frequent_tokens(token), whole
"""

import re
from functools import cache
from pathlib import Path

from sqlssj.engine.steps import ANYHOW, WHOLE, Definition, Drop, Instruction, Need, Step, by_key

_STATEMENT = re.compile(r"((?:--.*\n|\n)*)((?:.*\n)*?(?! *--).*);\n")
_STEP = re.compile(r"CREATE (?:OR REPLACE )?(TABLE|VIEW) (\w+) AS\s+(.*)", re.DOTALL)
_DROP = re.compile(r"DROP TABLE (\w+)")
_NEED = re.compile(r"(\w+)(?:\(.*\))?, (split anyhow|whole|split by [\w, ]+)$", re.MULTILINE)


def source_path(relative: str) -> Path:
    """A file under `queries/` or `rdf/`: beside the package in a checkout, inside it in a wheel."""
    package = Path(__file__).parents[1]
    in_checkout = (package.parent / "queries").is_dir() and (package.parent / "cli.py").is_file()
    return (package.parent if in_checkout else package / "_sources") / relative


@cache
def load(relative: str) -> tuple[Instruction, ...]:
    """The instructions in a file such as `queries/graph/steps/degrees.sql`."""
    text = source_path(relative).read_text(encoding="utf-8")
    return tuple(_instruction(head.strip(), sql) for head, sql in _STATEMENT.findall(text))


def _instruction(head: str, sql: str) -> Instruction:
    if step := _STEP.fullmatch(sql):
        kind, name, select = step.groups()
        needs = {table: _need(words) for table, words in _NEED.findall(head)}
        about = re.sub(r"(?m)^-- ?", "", head)
        return Step(name, select, needs, about, view=kind == "VIEW")
    if drop := _DROP.fullmatch(sql):
        return Drop(drop[1])
    return Definition(f"{head}\n{sql};".strip())


def _need(words: str) -> Need:
    if words.startswith("split by "):
        return by_key(*words.removeprefix("split by ").split(", "))
    return WHOLE if words == "whole" else ANYHOW
