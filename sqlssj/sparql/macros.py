"""Finds the macros and Python functions that some SQL calls."""

import re
from functools import cache

from sqlssj.engine import step_files
from sqlssj.engine.steps import Definition
from sqlssj.quoting import literal
from sqlssj.sparql.terms import INTEGER_RANGES, LEXICAL_SPACES, XSD

_CALL = re.compile(r"'[^']*'|\"[^\"]*\"|--.*|\b(\w+_\w+)\(")


def calls(sql: str) -> set[str]:
    """The names with an underscore that are called, outside quotes and comments."""
    return set(_CALL.findall(sql))


def definitions(called: set[str]) -> list[Definition]:
    """The macros among `called` and all that they call, each before its callers."""
    called, wanted = set(called), []
    for name, sql in reversed(_library().items()) if any(called) else ():
        if name in called:
            called |= calls(sql)
            wanted.append(Definition(sql.replace("CREATE MACRO", "CREATE OR REPLACE TEMP MACRO")))
    return wanted[::-1]


@cache
def _library() -> dict[str, str]:
    written = [
        each.sql for each in step_files.load("rdf/functions.sql") if isinstance(each, Definition)
    ]
    macros = [re.sub(r"(?s)\A--.*?\n\n", "", sql) for sql in [_literal_kind(), *written]]
    return {re.findall(r"CREATE MACRO (\w+)", sql)[0]: sql for sql in macros}


def _literal_kind() -> str:
    """`terms.typed` in SQL, made from the same tables."""

    def case(name: str, kind: str, test: str = "") -> str:
        valid = f"regexp_full_match(x, {literal(LEXICAL_SPACES[kind])}){test}"
        return f"        WHEN '{XSD}{name}' THEN if({valid}, '{kind}', 'other')\n"

    cases = [case(kind, kind) for kind in LEXICAL_SPACES]
    for name, (least, most) in INTEGER_RANGES.items():
        cases.append(
            case(name, "integer", f" AND TRY_CAST(x AS HUGEINT) BETWEEN {least} AND {most}")
        )
    return (
        "-- The kind of a literal that has a datatype.\n"
        "CREATE MACRO literal_kind(text_, datatype_) AS invoke(\n    lambda x, d: CASE d\n"
        f"        WHEN '{XSD}string' THEN 'string'\n{''.join(cases)}"
        "        ELSE 'other'\n    END,\n    text_, datatype_\n);"
    )
