"""Translates a rule in Apache Griffin's language into a DuckDB condition with Griffin's meaning."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from lark import Lark, Token, Transformer_NonRecursive, UnexpectedInput, v_args
from lark.exceptions import VisitError

from sqlssj.checks.accuracy.syntax import check_text, pointed
from sqlssj.errors import UsageError, suggestion
from sqlssj.quoting import identifier, literal

_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "%": "\\%", "_": "\\_"}
# Spark's functions by their numbers of arguments. T0 is the first argument as text.
_FUNCTIONS: dict[str, dict[int, str]] = {
    "upper ucase": {1: "upper({t0})"},
    "lower lcase": {1: "lower({t0})"},
    "trim": {1: "trim({t0}, ' ')"},
    "ltrim": {1: "ltrim({t0}, ' ')"},
    "rtrim": {1: "rtrim({t0}, ' ')"},
    "length char_length": {1: "length({t0})"},
    "reverse": {1: "reverse({t0})"},
    "md5": {1: "md5({t0})"},
    "string": {1: "{t0}"},
    "substr substring": {
        2: "substr({t0}, {1})",
        3: "substr({t0}, if({1} = 0, 1, {1}), greatest({2}, 0))",
    },
    "left": {2: "left({t0}, greatest({1}, 0))"},
    "right": {2: "right({t0}, greatest({1}, 0))"},
    "lpad": {3: "lpad({t0}, CAST({1} AS INTEGER), {t2})"},
    "rpad": {3: "rpad({t0}, CAST({1} AS INTEGER), {t2})"},
    "replace": {2: "replace({t0}, {t1}, '')", 3: "replace({t0}, {t1}, {t2})"},
    "regexp_replace": {
        3: r"regexp_replace({t0}, {t1}, regexp_replace({t2}, '\$(\d)', '\\\1', 'g'), 'g')"
    },
    "instr": {2: "instr({t0}, {t1})"},
    "levenshtein": {2: "levenshtein({t0}, {t1})"},
    "abs": {1: "abs({0})"},
    "floor": {1: "floor({0})"},
    "ceil ceiling": {1: "ceil({0})"},
    "round": {1: "round({0})", 2: "round({0}, {1})"},
    "double": {1: "TRY_CAST({0} AS DOUBLE)"},
    "nvl ifnull": {2: "coalesce({0}, {1})"},
    "nullif": {2: "nullif({0}, {1})"},
    "if": {3: "if({0}, {1}, {2})"},
    "isnull": {1: "({0} IS NULL)"},
    "isnotnull": {1: "({0} IS NOT NULL)"},
    "to_date date": {1: "TRY_CAST({0} AS DATE)"},
    "to_timestamp timestamp": {1: "TRY_CAST({0} AS TIMESTAMP)"},
    "unix_timestamp": {1: "floor(epoch(TRY_CAST({0} AS TIMESTAMP)))"},
    "datediff": {2: "date_diff('day', TRY_CAST({1} AS DATE), TRY_CAST({0} AS DATE))"},
    "year": {1: "year(TRY_CAST({0} AS DATE))"},
    "month": {1: "month(TRY_CAST({0} AS DATE))"},
    "day dayofmonth": {1: "day(TRY_CAST({0} AS DATE))"},
}
_TEMPLATES = {name: forms for names, forms in _FUNCTIONS.items() for name in names.split()}
_VARIADIC = ("coalesce", "greatest", "least", "concat", "concat_ws")


@dataclass(frozen=True)
class _Part:
    sql: str
    bare: bool = False  # a column, or a field of one
    table: bool = False  # the name of a data source

    def __post_init__(self) -> None:
        check_text(self.sql)

    @property
    def text(self) -> str:
        return f"CAST({self.sql} AS VARCHAR)"

    @property
    def filled(self) -> str:
        """Griffin compares a bare column as text, with '' for NULL."""
        return f"coalesce({self.text}, '')" if self.bare else self.sql


def translate(rule: str, sides: Mapping[str, str]) -> str:
    """`sides` maps the names of the two data sources to `source` and `target`."""
    check_text(rule)
    translator = _Translator({name.casefold(): side for name, side in sides.items()})
    try:
        condition: _Part = translator.transform(_parser().parse(rule))
    except UnexpectedInput as error:
        place = pointed(rule, max(error.pos_in_stream or 0, 0))
        raise UsageError(f"Bad Griffin rule: it cannot go on as it does here.\n{place}") from None
    except VisitError as error:
        raise error.orig_exc from None
    if not translator.source_columns:
        raise UsageError(f"The Griffin rule reads no column of {next(iter(sides))!r}.")
    all_null = " AND ".join(f"{sql} IS NULL" for sql in translator.source_columns)
    return f"{condition.sql} OR ({all_null})"


@cache
def _parser() -> Lark:
    return Lark.open("rules.lark", rel_to=__file__, parser="lalr")


def _unless(negated: object, sql: str) -> _Part:
    return _Part(f"(NOT {sql})" if negated else sql)


@v_args(inline=True)
class _Translator(Transformer_NonRecursive[Token, _Part]):
    """A method for each rule of the grammar."""

    def __init__(self, sides: Mapping[str, str]) -> None:
        super().__init__()
        self._sides = sides
        self.source_columns: dict[str, None] = {}

    def either(self, *parts: _Part) -> _Part:
        return _Part(f"({' OR '.join(each.sql for each in parts)})")

    def both(self, *parts: _Part) -> _Part:
        return _Part(f"({' AND '.join(each.sql for each in parts)})")

    def negated(self, part: _Part) -> _Part:
        return _unless(True, part.sql)

    def compared(self, left: _Part, op: Token, right: _Part) -> _Part:
        if op not in ("=", "!=", "<>"):
            return _Part(f"({left.sql} {op} {right.sql})")
        # Written so, NULL matches nothing, as it does in Spark.
        return _unless(op == "=", f"({left.filled} <> {right.filled})")

    def among(self, value: _Part, negated: object, items: Sequence[_Part]) -> _Part:
        equal = self.either(*(self.compared(value, Token("COMPARE", "="), each) for each in items))
        return _unless(negated, equal.sql)

    def between(self, value: _Part, negated: object, low: _Part, high: _Part) -> _Part:
        return _unless(negated, f"({value.sql} BETWEEN {low.sql} AND {high.sql})")

    def like(self, value: _Part, negated: object, pattern: _Part) -> _Part:
        text = value.filled if value.bare else value.text
        return _unless(negated, rf"({text} LIKE {pattern.filled} ESCAPE '\')")

    def rlike(self, value: _Part, negated: object, pattern: _Part) -> _Part:
        text = value.filled if value.bare else value.text
        return _unless(negated, f"regexp_matches({text}, {pattern.filled})")

    def is_null(self, value: _Part, negated: object) -> _Part:
        return _unless(negated, f"({value.sql} IS NULL)")

    def is_nan(self, value: _Part, negated: object) -> _Part:
        return _unless(negated, f"coalesce(isnan(TRY_CAST({value.sql} AS DOUBLE)), false)")

    def computed(self, left: _Part, op: Token, right: _Part) -> _Part:
        second = f"nullif({right.sql}, 0)" if op in ("/", "%") else right.sql
        return _Part(f"({left.sql} {op} {second})")

    def unary(self, sign: Token, part: _Part) -> _Part:
        return _Part(f"({sign}{part.sql})")

    def field(self, owner: _Part, name: str) -> _Part:
        sql = f"{owner.sql}.{identifier(name)}"
        if owner.table and owner.sql == "source":
            self.source_columns[sql] = None
        return _Part(sql, bare=True)

    def item(self, owner: _Part, index: _Part) -> _Part:
        """Spark counts from 0."""
        if not index.sql.startswith("'"):
            return _Part(f"{owner.sql}[{index.sql} + 1]", bare=True)
        return _Part(f"{owner.sql}[{index.sql}]", bare=True)

    def method(self, owner: _Part, name: Token, arguments: Sequence[_Part] | None) -> _Part:
        return self.function(name, [owner, *(arguments or ())])

    def function(self, token: Token, arguments: Sequence[_Part] | None) -> _Part:
        name, parts = token.lower(), arguments or ()
        if name == "concat" and parts:
            return _Part(f"({' || '.join(each.text for each in parts)})")
        if name in _VARIADIC:
            return _Part(f"{name}({', '.join(each.sql for each in parts)})")
        if name not in _TEMPLATES:
            hint = suggestion(name, [*_TEMPLATES, *_VARIADIC])
            raise UsageError(f"The Spark function {name!r} is not supported. {hint}")
        if len(parts) not in _TEMPLATES[name]:
            raise UsageError(
                f"The Spark function {name!r} is not supported with {len(parts)} arguments."
            )
        texts = {f"t{place}": each.text for place, each in enumerate(parts)}
        return _Part(_TEMPLATES[name][len(parts)].format(*(each.sql for each in parts), **texts))

    def head(self, name: str) -> _Part:
        side = self._sides.get(name.casefold())
        return _Part(side or identifier(name), table=side is not None)

    def name(self, token: Token) -> str:
        return token[1:-1].replace("\\`", "`") if token.type == "QUOTED_NAME" else str(token)

    def arguments(self, *parts: _Part) -> Sequence[_Part]:
        return parts

    def string(self, token: Token) -> _Part:
        text = re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])
        return _Part(literal(text))

    def duration(self, token: Token) -> _Part:
        unit = token.lstrip("0123456789")
        return _Part(str(int(token.removesuffix(unit)) * _MILLISECONDS[unit]))

    def number(self, token: Token) -> _Part:
        return _Part(str(token))

    def null(self) -> _Part:
        return _Part("NULL")

    def nan(self) -> _Part:
        return _Part("CAST('nan' AS DOUBLE)")
