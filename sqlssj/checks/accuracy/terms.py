"""A rule with its types settled: a tree of SQL over the columns that the steps carry."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlssj.checks.accuracy.syntax import HOLE
from sqlssj.checks.operands import Form
from sqlssj.errors import UsageError
from sqlssj.quoting import identifier
from sqlssj.tables.table import Table

MOST_SQL_CHARACTERS = 5_000_000

SAME, DIFFERENT = "IS NOT DISTINCT FROM", "IS DISTINCT FROM"
FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"<": ">=", "<=": ">", "=": "<>", SAME: DIFFERENT}
_NEGATED |= {second: first for first, second in _NEGATED.items()}
# Their arguments may fail on rows for which they are not evaluated.
_GUARDING = {"AND", "OR", "CASE_EXPR", "if", "ifnull", "OPERATOR_COALESCE", "OPERATOR_TRY"}


@dataclass(frozen=True)
class Carried:
    """A user's column."""

    side: str
    name: str
    alias: str  # what the steps call it
    type: str


@dataclass(frozen=True)
class Term:
    """Two terms are equal if their SQL is."""

    sql: str
    type: str = field(compare=False)
    op: str = field(default="CONSTANT", compare=False)
    template: str = field(default="", compare=False)
    args: tuple["Term", ...] = field(default=(), compare=False)
    columns: frozenset[Carried] = field(default=frozenset(), compare=False)
    collated: bool = field(default=False, compare=False)  # equal values may differ in their bytes

    @property
    def sides(self) -> set[str]:
        return {column.side for column in self.columns}

    @property
    def side(self) -> str | None:
        """The one table that it reads, if it can be computed from that table's rows in advance."""
        return next(iter(self.sides)) if len(self.sides) == 1 and not self.collated else None


NULL = Term("NULL", "INTEGER")
TRUE = Term("true", "BOOLEAN")


def column(side: str, table: Table, name: str) -> Term:
    plain = re.fullmatch(r"[A-Za-z]\w{0,60}", name, re.ASCII)
    alias = f"{side}_{name.lower() if plain else list(table.columns).index(name) + 1}"
    carried = Carried(side, name, alias, table.columns[name])
    return Term(alias, carried.type, "COLUMN", columns=frozenset({carried}))


def call(op: str, template: str, args: Sequence[Term], type: str) -> Term:
    if sum(len(each.sql) for each in args) > MOST_SQL_CHARACTERS:
        raise UsageError("The rule nests too many comparisons inside one another. Simplify it.")
    return Term(
        _filled(template, [each.sql for each in args]),
        type,
        op,
        template,
        tuple(args),
        frozenset().union(*(each.columns for each in args)),
        op == "COLLATE" or (type != "BOOLEAN" and any(each.collated for each in args)),
    )


def formed(form: Form, term: Term, type: str = "") -> Term:
    """Another form of a value, which cannot fail."""
    template = form(HOLE)
    return term if template == HOLE else call("FORM", template, [term] * template.count(HOLE), type)


def compare(op: str, left: Term, right: Term) -> Term:
    return call(op, f"({HOLE} {op} {HOLE})", [left, right], "BOOLEAN")


def combine(op: str, terms: Sequence[Term]) -> Term:
    """Their AND or OR."""
    flat = [each for term in terms for each in operands(op, term)]
    if len(flat) == 1:
        return flat[0]
    return call(op, "(" + f" {op} ".join([HOLE] * len(flat)) + ")", flat, "BOOLEAN")


def operands(op: str, term: Term) -> tuple[Term, ...]:
    return term.args if term.op == op else (term,)


def negate(term: Term) -> Term:
    """NOT, moved inwards. Each rewrite also holds for NULL, and for NaN, which sorts last."""
    if term.op in ("AND", "OR"):
        return combine("OR" if term.op == "AND" else "AND", [negate(each) for each in term.args])
    if term.op in _NEGATED:
        return compare(_NEGATED[term.op], *term.args)
    return term.args[0] if term.op == "NOT" else call("NOT", f"(NOT {HOLE})", [term], "BOOLEAN")


def across(term: Term) -> tuple[Term, Term] | None:
    """The source's and the target's argument, if it has just those two."""
    by_side = {each.side: each for each in term.args}
    if len(term.args) == 2 and by_side.keys() == {"source", "target"}:
        return by_side["source"], by_side["target"]
    return None


def inputs(term: Term, guarded: bool = False) -> Iterator[Term]:
    """The largest parts of `term` that can be computed before rows are paired."""
    safe = term.op == "COLUMN" or (term.op == "FORM" and term.args[0].op == "COLUMN")
    if term.side and (safe or not guarded):
        yield term
    else:
        for each in term.args:
            yield from inputs(each, guarded or term.op in _GUARDING)


def rendered(term: Term, names: Mapping[Term, str]) -> str:
    """Its SQL, with these parts replaced by names."""
    if term in names or not term.args:
        return names.get(term, term.sql)
    return _filled(term.template, [rendered(each, names) for each in term.args])


def described(term: Term) -> str:
    """Its SQL much as the user wrote it, for messages."""
    if term.op == "COLUMN":
        [carried] = term.columns
        plain = carried.name.isidentifier()
        return f"{carried.side}.{carried.name if plain else identifier(carried.name)}"
    if term.op == "FORM":
        return described(term.args[0])
    return _filled(term.template, list(map(described, term.args))) if term.args else term.sql


def _filled(template: str, args: Sequence[str]) -> str:
    first, *rest = template.split(HOLE)
    return first + "".join(sql + piece for sql, piece in zip(args, rest, strict=True))
