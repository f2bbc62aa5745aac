"""The built-in functions that fail if an argument does.

https://www.w3.org/TR/sparql11-query/#SparqlOps
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from sqlssj.sparql.casts import CASTS
from sqlssj.sparql.operators import COMPARISONS, arithmetic, compare, numeric_function, same_term
from sqlssj.sparql.python_functions import beyond_re2
from sqlssj.sparql.terms import (
    INSTANTS,
    LITERALS,
    NUMBERS,
    RDF,
    RESOURCES,
    STRINGS,
    XSD,
    Term,
    typed,
)
from sqlssj.sparql.values import (
    Guard,
    Value,
    all_of,
    boolean,
    bound,
    choose,
    constant,
    native,
    packed,
    textual,
    where,
)

KIND_TESTS = {"isiri": {"iri"}, "isblank": {"blank"}, "isliteral": LITERALS, "isnumeric": NUMBERS}
_SIMPLE = ["string"]
_NO_FLAGS = constant(Term("string", ""))
_UNLIMITED = constant(Term("double", "INF", XSD + "double"))


def _template(result: str, sql: str, *accepted: Iterable[str]) -> Callable[..., Value]:
    """A function of its arguments' texts, each of which must be of an `accepted` kind."""

    def function(*arguments: Value) -> Value:
        texts = [each.text_if(kinds) for each, kinds in zip(arguments, accepted, strict=True)]
        made = textual if result in RESOURCES | {"string", "dateTime"} else native
        return made(result, sql.format(*texts))

    return function


def _volatile(result: str, sql: str) -> Callable[[], Value]:
    return lambda: replace(_template(result, sql)(), certain=True, volatile=True)


def _like(model: Value, text: str) -> Value:
    """A string in the language of `model`."""
    if "lang" not in model.kinds:
        return textual("string", text)
    return packed(model.kinds & STRINGS, model.kind, text, model.tag)


def _restyled(sql: str, value: Value) -> Value:
    return _like(value, sql.format(value.text_if(STRINGS)))


def is_of_kind(kinds: Iterable[str], value: Value) -> Value:
    test = value.is_of(kinds)
    return boolean(f"({test if isinstance(test, str) else where(bound(value), str(test).lower())})")


def _lang(value: Value) -> Value:
    return choose(
        (value.is_of(["lang"]), lambda: textual("string", value.tag)),
        (all_of(bound(value), value.is_of(LITERALS)), lambda: textual("string", "''")),
    )


def _datatype(value: Value) -> Value:
    cases = [
        (["string"], f"'{XSD}string'"),
        (["lang"], f"'{RDF}langString'"),
        (LITERALS, value.tag),
    ]
    return choose(*(
        (all_of(bound(value), value.is_of(kinds)), partial(textual, "iri", sql))
        for kinds, sql in cases
    ))  # fmt: skip


def _iri(value: Value, base: Value) -> Value:
    return choose(
        (value.is_of(["iri"]), lambda: textual("iri", value.text)),
        (value.is_of(_SIMPLE), lambda: textual("iri", f"resolve_iri({value.text}, {base.text})")),
    )


def _strdt(text: Value, datatype: Value) -> Value:
    name = datatype.text_if(["iri"])
    valid = where(f"{name} <> '{RDF}langString'", text.text_if(_SIMPLE))
    kinds = LITERALS - {"lang"}
    if datatype.constant and datatype.constant.text != XSD + "string":
        samples = ("1", "-1", "2000-01-01", "2000-01-01T00:00:00")
        kinds = frozenset(typed(each, datatype.constant.text).kind for each in (*samples, "?"))
    return packed(
        kinds,
        f"literal_kind({text.text}, {name})",
        valid,
        f"if({name} = '{XSD}string', '', {name})",
    )


def _strlang(text: Value, language: Value) -> Value:
    tag = language.text_if(_SIMPLE)
    valid = f"regexp_full_match({tag}, '[a-zA-Z]+(-[a-zA-Z0-9]+)*')"
    return packed(["lang"], "'lang'", where(valid, text.text_if(_SIMPLE)), f"lower({tag})")


def _substr(text: Value, start: Value, length: Value = _UNLIMITED) -> Value:
    first, count = (
        where(n.is_of(NUMBERS), n.as_native("double"), "NULL::DOUBLE") for n in (start, length)
    )
    return _like(text, f"xpath_substring({text.text_if(STRINGS)}, {first}, {count})")


def _compatible(text: Value, part: Value) -> Guard:
    """Both are strings, and the second has no language or that of the first."""
    same = "lang" not in part.kinds or f"{part.tag} IN ('', {text.tag})"
    return all_of(text.is_of(STRINGS), part.is_of(STRINGS), same)


def _search(function: str, text: Value, part: Value) -> Value:
    found = boolean(f"{function}({text.text}, {part.text})")
    return choose((_compatible(text, part), lambda: found))


def _split(piece: str, text: Value, part: Value) -> Value:
    place = f"strpos({text.text}, {part.text})"
    found = _like(text, piece.format(text=text.text, part=part.text, place=place))
    compatible = _compatible(text, part)
    return choose(
        (all_of(compatible, f"{place} > 0"), lambda: found),
        (all_of(compatible, f"{place} = 0"), lambda: textual("string", "''")),
    )


def _concat(*parts: Value) -> Value:
    text = f"({' || '.join(each.text_if(STRINGS) for each in parts)})" if parts else "''"
    if not parts or any("lang" not in each.kinds for each in parts):
        return textual("string", text)
    tag = parts[0].tag
    shared = " AND ".join([f"{tag} <> ''", *(f"{tag} = {each.tag}" for each in parts[1:])])
    return packed(STRINGS, f"if({shared}, 'lang', 'string')", text, f"if({shared}, {tag}, '')")


def _pattern(pattern: Value, flags: Value) -> tuple[str, str]:
    """The family of functions that can run the pattern, and the pattern in their syntax."""
    quoted = flags.constant and "q" in flags.constant.text
    in_python = pattern.constant and not quoted and beyond_re2(pattern.constant.text)
    translated = f"re2_pattern({pattern.text_if(_SIMPLE)}, {flags.text_if(_SIMPLE)})"
    return "python_regexp" if in_python else "regexp", translated


def _regex(text: Value, pattern: Value, flags: Value = _NO_FLAGS) -> Value:
    family, translated = _pattern(pattern, flags)
    test = f"{family}_matches({text.text_if(STRINGS)}, {translated})"
    return boolean(f"TRY({test})" if family == "regexp" else test)


def _replace(text: Value, pattern: Value, replacement: Value, flags: Value = _NO_FLAGS) -> Value:
    family, translated = _pattern(pattern, flags)
    rewrite = f"re2_replacement({replacement.text_if(_SIMPLE)}, {flags.text})"
    arguments = f"{text.text_if(STRINGS)}, {translated}, {rewrite}"
    call = (
        f"regexp_replace({arguments}, 'g')"
        if family == "regexp"
        else f"{family}_replace({arguments})"
    )
    # A pattern that matches the empty string is an error.
    result = where(f"NOT {family}_matches('', {translated})", call)
    return _like(text, f"TRY({result})" if family == "regexp" else result)


def _timezone(value: Value) -> Value:
    duration = f"xsd_zone_duration({value.text_if(INSTANTS)})"
    return packed(["other"], "'other'", duration, f"'{XSD}dayTimeDuration'")


_TIMED = ["dateTime"]
_HASHES = {
    "md5": "md5",
    "sha1": "sha1",
    "sha256": "sha256",
    "sha384": "python_sha384",
    "sha512": "python_sha512",
}
FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{operator: partial(compare, operator) for operator in COMPARISONS},
    **{operator: partial(arithmetic, operator) for operator in "+-*/"},
    **{name: partial(is_of_kind, kinds) for name, kinds in KIND_TESTS.items()},
    **{name: _template("string", sql + "({})", _SIMPLE) for name, sql in _HASHES.items()},
    **CASTS,
    "sameterm": same_term,
    "str": _template("string", "{}", LITERALS | {"iri"}),
    "lang": _lang,
    "datatype": _datatype,
    "iri": _iri,
    "bnode": _template("blank", "('_:n' || md5({} || {}))", _SIMPLE, _SIMPLE),
    "strdt": _strdt,
    "strlang": _strlang,
    "uuid": _volatile("iri", "('urn:uuid:' || uuid())"),
    "struuid": _volatile("string", "uuid()::VARCHAR"),
    "strlen": _template("integer", "length({})::HUGEINT", STRINGS),
    "substr": _substr,
    "ucase": partial(_restyled, "upper(replace({}, 'ß', 'ss'))"),
    "lcase": partial(_restyled, "lower({})"),
    "strstarts": partial(_search, "starts_with"),
    "strends": partial(_search, "ends_with"),
    "contains": partial(_search, "contains"),
    "strbefore": partial(_split, "left({text}, {place} - 1)"),
    "strafter": partial(_split, "substr({text}, {place} + length({part}))"),
    "encode_for_uri": _template("string", "url_encode({})", STRINGS),
    "concat": _concat,
    "langmatches": _template("boolean", "language_matches({}, {})", _SIMPLE, _SIMPLE),
    "regex": _regex,
    "replace": _replace,
    "positive": partial(numeric_function, "{0}"),
    "negative": partial(numeric_function, "-({0})", on_integers="-({0})"),
    "abs": partial(numeric_function, "abs({0})", on_integers="abs({0})"),
    "round": partial(numeric_function, "if({0} - floor({0}) >= 0.5, ceil({0}), floor({0}))"),
    "ceil": partial(numeric_function, "ceil({0})"),
    "floor": partial(numeric_function, "floor({0})"),
    "rand": _volatile("double", "random()"),
    "now": _template("dateTime", "getvariable('now')"),
    "year": _template("integer", "year(xsd_local({}))::HUGEINT", INSTANTS),
    "month": _template("integer", "month(xsd_local({}))::HUGEINT", INSTANTS),
    "day": _template("integer", "day(xsd_local({}))::HUGEINT", INSTANTS),
    "hours": _template("integer", "hour(xsd_local({}))::HUGEINT", _TIMED),
    "minutes": _template("integer", "minute(xsd_local({}))::HUGEINT", _TIMED),
    "seconds": _template(
        "decimal", "TRY_CAST(regexp_extract({}, 'T..:..:([0-9.]+)', 1) AS DECIMAL(38, 18))", _TIMED
    ),
    "timezone": _timezone,
    "tz": _template("string", "xsd_zone({})", INSTANTS),
}
