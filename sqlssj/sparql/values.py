"""A SPARQL value as SQL, with the kinds that it can have.

The kinds are known before the query runs, from the catalog and from the type rules. Operators are
written once, as cases over kinds; cases that cannot occur are left out, which mostly leaves one.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from sqlssj.quoting import literal
from sqlssj.sparql.terms import NUMBERS, RESOURCES, XSD, Kinds, Term

SQL_TYPES = {
    "integer": "HUGEINT",
    "decimal": "DECIMAL(38, 18)",
    "float": "FLOAT",
    "double": "DOUBLE",
    "boolean": "BOOLEAN",
}
_AS_TEXT = {"decimal": "decimal_text({})", "float": "double_text({})", "double": "double_text({})"}
UNTAGGED = RESOURCES | {"string"}
_VARIED_TAGS = frozenset({"integer", "lang", "other"})
NO_TEXT = "NULL::VARCHAR"
Guard = bool | str  # settled before the query runs, or a SQL condition


@dataclass(frozen=True, slots=True)
class Value:
    """`parts` holds its SQL, which is NULL where it is unbound or an error. The parts are:

    - `id` for a stored term, and once it is looked up `text`, with `kind` and `tag` if they vary;
    - or one of `native` (a number or boolean), `text` and `term` (a struct) for a computed term;
    - or none, for a constant and for what is always an error.
    """

    kinds: Kinds
    parts: Mapping[str, str] = field(default_factory=dict)
    certain: bool = False  # never NULL
    constant: Term | None = None
    distinct: float = inf  # an estimate
    compound: bool = False  # more than a column, so it should be written only once
    volatile: bool = False

    @property
    def id(self) -> str | None:
        return self.parts.get("id")

    @property
    def sql(self) -> str:
        """The part that tells one value from another."""
        return next(iter(self.parts.values()), self.text if not self.parts else "")

    @property
    def only_kind(self) -> str | None:
        return next(iter(self.kinds)) if len(self.kinds) == 1 else None

    @property
    def kind(self) -> str:
        if kind := self.only_kind:
            return f"'{kind}'"
        return self._facet("kind") or NO_TEXT

    @property
    def text(self) -> str:
        if self.constant:
            return literal(self.constant.text)
        if number := self.parts.get("native"):
            return _AS_TEXT.get(str(self.only_kind), "{}::VARCHAR").format(number)
        return self._facet("text") or NO_TEXT

    @property
    def tag(self) -> str:
        if self.constant:
            return literal(self.constant.tag)
        if self.kinds <= UNTAGGED:
            return "''"
        return self._facet("tag") or f"'{XSD}{self.only_kind}'"

    @property
    def term(self) -> str:
        if "term" in self.parts:
            return self.parts["term"]
        if self.certain and not self.compound:
            return f"{{'kind': {self.kind}, 'text': {self.text}, 'tag': {self.tag}}}"
        return f"rdf_term({self.kind}, {self.text}, {self.tag})"

    def is_of(self, kinds: Iterable[str]) -> Guard:
        """True means: wherever it is bound."""
        common = self.kinds.intersection(kinds)
        if not common or common == self.kinds:
            return bool(common)
        if len(common) == 1:
            return f"{self.kind} = '{min(common)}'"
        return f"{self.kind} IN ({', '.join(map(literal, sorted(common)))})"

    def text_if(self, kinds: Iterable[str]) -> str:
        return where(self.is_of(kinds), self.text, NO_TEXT)

    def as_native(self, kind: str) -> str:
        """The value in the SQL type of `kind`, to which its own kind must promote."""
        if "native" in self.parts and self.only_kind == kind:
            return self.parts["native"]
        if kind == "boolean":
            return f"({self.text} IN ('true', '1'))"
        term = self.constant
        if term and kind == term.kind == "integer" and len(term.text) < len(str(2**31)):
            return f"{literal(int(term.text))}::HUGEINT"
        if kind == "double" and "float" in self.kinds:
            return f"rough_value({self.kind}, {self.text})"
        return f"TRY_CAST({self.text} AS {SQL_TYPES[kind]})"

    def having(self, parts: Mapping[str, str]) -> "Value":
        """The same value in other columns."""
        return Value(self.kinds, parts, self.certain, None, self.distinct)

    def bare(self) -> "Value":
        """Without what was looked up."""
        return self.having({"id": self.id}) if self.id and len(self.parts) > 1 else self

    def _facet(self, name: str) -> str | None:
        return f"{self.parts['term']}.{name}" if "term" in self.parts else self.parts.get(name)


ERROR = Value(frozenset())
Case = tuple[Guard, Callable[[], Value]]


def constant(term: Term) -> Value:
    return Value(frozenset([term.kind]), certain=True, constant=term, distinct=1)


def looked_up(value: Value, table: str) -> Value:
    """A stored value beside its row of the dictionary."""
    varies = {
        "text": True,
        "kind": len(value.kinds) > 1,
        "tag": bool(value.kinds & _VARIED_TAGS)
        or (len(value.kinds) > 1 and not value.kinds <= UNTAGGED),
    }
    facets = {name: f"{table}.{name}" for name, wanted in varies.items() if wanted}
    return value.having({**value.parts, **facets})


def native(kind: str, sql: str) -> Value:
    return Value(frozenset([kind]), {"native": sql}, compound=True)


def boolean(sql: str) -> Value:
    return native("boolean", sql)


def textual(kind: str, sql: str) -> Value:
    """A term of one kind, which has no tag or that kind's usual datatype."""
    return Value(frozenset([kind]), {"text": sql}, compound=True)


def packed(kinds: Iterable[str], kind: str, text: str, tag: str) -> Value:
    return Value(frozenset(kinds), {"term": f"rdf_term({kind}, {text}, {tag})"}, compound=True)


def all_of(*guards: Guard) -> Guard:
    if False in guards:
        return False
    return " AND ".join(guard for guard in guards if isinstance(guard, str)) or True


def where(guard: Guard, sql: str, otherwise: str = "NULL") -> str:
    if isinstance(guard, str):
        return f"CASE WHEN {guard} THEN {sql} END"
    return sql if guard else otherwise


def bound(*values: Value) -> Guard:
    return all_of(
        *(each.certain or (bool(each.kinds) and f"{each.sql} IS NOT NULL") for each in values)
    )


def common_part(values: Sequence[Value]) -> tuple[str, list[str]]:
    """The simplest computed part that can hold all the values, and each one's SQL in it."""
    real = [value for value in values if value.kinds]
    kinds = frozenset().union(*(value.kinds for value in real))
    kind = min(kinds, default="string")
    if len(kinds) <= 1 and kind in UNTAGGED:
        return "text", [value.text for value in values]
    if len(kinds) == 1 and all("native" in value.parts or _is_canonical(value) for value in real):
        return "native", [value.as_native(kind) if value.kinds else "NULL" for value in values]
    return "term", [value.term if value.kinds else "NULL" for value in values]


def _is_canonical(value: Value) -> bool:
    """Whether it is a constant that a native value prints as."""
    match value.constant:
        case Term("boolean", "true" | "false"):
            return True
        case Term("integer", text, tag) if tag == XSD + "integer" and len(text) < len(str(2**63)):
            return text == str(int(text))
    return False


def choose(*cases: Case) -> Value:
    """The first case whose guard holds; an error if none does."""
    guards, results = [], []
    for guard, result in cases:
        if guard is not False:
            guards.append(guard)
            results.append(result())
        if guard is True:
            break
    if guards == [True]:
        return results[0]
    if not (kinds := frozenset().union(*(each.kinds for each in results))):
        return ERROR
    part, sqls = common_part(results)
    branches = [
        f"ELSE {sql}" if guard is True else f"WHEN {guard} THEN {sql}"
        for guard, sql in zip(guards, sqls, strict=True)
    ]
    return Value(kinds, {part: f"(CASE {' '.join(branches)} END)"}, compound=True)


def applied(function: Callable[..., Value], arguments: Sequence[Value]) -> Value:
    """Calls `function`, which may write an argument many times, and names those that it does."""
    # No SQL of ours holds a NUL, so no text of the user's can look like one of these marks.
    marks = {f"\0{place}\0": each for place, each in enumerate(arguments, 1) if each.compound}
    result = function(*[
        each.having(dict.fromkeys(each.parts, f"\0{place}\0")) if each.compound else each
        for place, each in enumerate(arguments, 1)
    ])  # fmt: skip
    if not marks or not any("\0" in sql for sql in result.parts.values()):
        return result
    [(part, sql)] = result.parts.items()
    named = {}
    # TRY does not allow a volatile function or an aggregate inside it. If one argument is named,
    # all are, because DuckDB's time to bind a lambda doubles with each that is nested in it.
    naming = any(sql.count(mark) > (0 if each.volatile else 1) for mark, each in marks.items())
    for mark, argument in marks.items():
        if naming and mark in sql:
            named[name := f"arg{mark[1:-1]}"] = argument.sql
            sql = sql.replace(mark, name)
        else:
            sql = sql.replace(mark, argument.sql)
    if named:
        sql = f"invoke(lambda {', '.join(named)}: {sql}, {', '.join(named.values())})"
    volatile = result.volatile or any(each.volatile for each in arguments)
    return replace(result, parts={part: sql}, compound=True, volatile=volatile)


def numeric_kinds(*values: Value) -> Kinds:
    return NUMBERS.intersection(frozenset().union(*(each.kinds for each in values)))
