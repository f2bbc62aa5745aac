"""Turns a query's text into a syntax tree, or into an error that points at the fault."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from sqlssj.engine.step_files import source_path
from sqlssj.errors import UsageError

Syntax = Tree[Token]
MOST_NESTING = 100

_CODE_POINT = re.compile(r"\\\\|\\u([0-9A-Fa-f]{4})|\\U(00(?:0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4})")
_UPDATE = re.compile(r"(?i)(INSERT|DELETE|LOAD|CLEAR|CREATE|DROP|COPY|MOVE|ADD|WITH)\b")
_NESTING = {"LBRACE": 1, "LPAR": 1, "LSQB": 1, "RBRACE": -1, "RPAR": -1, "RSQB": -1}
_DESCRIPTIONS = {
    "VAR": "a variable", "IRIREF": "an IRI", "PNAME": "a prefixed name", "STRING": "a string",
    "INTEGER": "a number", "NUMBER": "a number", "SIGNED": "a number", "BOOLEAN": "a boolean",
    "BLANK": "a blank node", "BUILTIN": "a function", "AGGREGATE": "a function",
    "COMPARATOR": "a comparison", "LANGTAG": "a language tag", "$END": "the end of the query",
}  # fmt: skip
_MOST_EXPECTED = 8
_CONTEXT_CHARACTERS = 60


class QuerySyntaxError(UsageError):
    """The text is not a SPARQL 1.1 query. `line` and `column` count from 1."""

    line: int
    column: int


def syntax_error(text: str, position: int, problem: str) -> QuerySyntaxError:
    start = text.rfind("\n", 0, position) + 1
    line, column = text.count("\n", 0, position) + 1, position - start + 1
    before = text[max(start, position - _CONTEXT_CHARACTERS) : position]
    after = re.split("[\r\n]", text[position : position + _CONTEXT_CHARACTERS])[0]
    shown = (before + after).replace("\t", " ")
    error = QuerySyntaxError(
        f"SPARQL syntax error at line {line}, column {column}: {problem}\n"
        f"  {shown}\n  {' ' * len(before)}^"
    )
    error.line, error.column = line, column
    return error


def expand_code_points(text: str) -> str:
    """Replaces `\\u` escapes, which may stand anywhere, except those that would end a string."""

    def expand(escape: re.Match[str]) -> str:
        character = chr(int(digits, 16)) if (digits := escape[1] or escape[2]) else "\\"
        return escape[0] if character in "\\\"'\n\r" else character

    text = _CODE_POINT.sub(expand, text.removeprefix("\ufeff"))
    try:
        text.encode()
    except UnicodeEncodeError as error:
        shown = text.encode(errors="replace").decode()
        raise syntax_error(shown, error.start, "a surrogate is not a character.") from None
    return text


def syntax_tree(text: str) -> Syntax:
    parser: Any = _grammar().parse_interactive(text)
    depth, token = 0, None
    try:
        for token in parser.iter_parse():
            depth += _NESTING.get(token.type, 0)
            if depth > MOST_NESTING:
                problem = f"brackets nest deeper than the limit of {MOST_NESTING}."
                raise syntax_error(text, token.start_pos or 0, problem)
        tree: Syntax = parser.feed_eof(token)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        position = len(text.rstrip()) if ended else error.pos_in_stream or 0
        accepted = parser.accepts()
        if "PREFIX" in accepted and (update := _UPDATE.match(text, position)):
            raise UsageError(
                f"{update[0].upper()} is SPARQL Update, which is not supported. "
                "Change a store with `sqlssj rdf load --add` or `--replace`."
            ) from None
        raise syntax_error(text, position, _problem(text[position:], accepted)) from None
    return tree


def _problem(rest: str, accepted: set[str]) -> str:
    word = re.match(r"\s*(\S{1,30})", rest)
    found = f"unexpected {word[1]!r}" if word else "the query ends too soon"
    expected = sorted({_DESCRIPTIONS.get(name) or _spelling(name) for name in accepted})
    if len(expected) > _MOST_EXPECTED:
        return f"{found}."
    return f"{found}; expected {' or '.join(expected)}."


def _spelling(terminal: str) -> str:
    text: str = _grammar().get_terminal(terminal).pattern.value
    return text if text.isupper() else repr(text)


@cache
def _grammar() -> Lark:
    text = source_path("rdf/sparql.lark").read_text(encoding="utf-8")
    return Lark(text, start="query", parser="lalr", lexer="basic", cache=_tables_file())


def _tables_file() -> str | bool:
    """Where Lark keeps its parse tables. It unpickles them, so no shared folder will do."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sqlssj")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return str(folder / "sparql-tables.pickle")
    return False
