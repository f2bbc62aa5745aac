"""Reads a rule with DuckDB's own parser, into a tree that prints back as SQL."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from sqlssj.checks.setting import SIDES
from sqlssj.errors import UsageError
from sqlssj.quoting import literal

MOST_CHARACTERS = 100_000
MOST_DEPTH = 100
HOLE = f"hole_{secrets.token_hex(8)}"  # stands for an argument; no rule can contain it

_OPENING = "SELECT "
_REFUSED = {
    "SUBQUERY": "a subquery",
    "WINDOW": "a window function",
    "STAR": "* or COLUMNS",
    "PARAMETER": "a parameter",
    "POSITIONAL_REFERENCE": "a column's position",
}
# A planner may evaluate a part of the rule once or many times, so each must have one value.
_VOLATILE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "nextval", "sleep_ms"}

Json = dict[str, Any]


@dataclass(frozen=True)
class Name:
    """A column, such as `source.address.city`."""

    parts: tuple[str, ...]


@dataclass(frozen=True)
class Call:
    """Anything else. `op` is a function in lower case, or a kind of expression in upper case."""

    op: str
    template: str  # SQL with a HOLE for each argument
    args: tuple["Name | Call", ...] = ()
    text: str | None = None  # the value of a string constant


def parse(con: DuckDBPyConnection, rule: str) -> Name | Call:
    check_text(rule)
    if not rule.strip():
        raise UsageError("The rule is empty. Write one such as 'source.id = target.id'.")
    try:
        tree = _serialized(con, rule)
    except RecursionError:
        raise _too_deep() from None
    if tree["error"]:
        place = int(tree.get("position", len(_OPENING))) - len(_OPENING)
        offset = len(rule.encode()[: max(place, 0)].decode(errors="ignore"))
        raise UsageError(f"Bad rule: {tree['error_message']}\n{pointed(rule, offset)}")
    frame = _serialized(con, "1")
    query, plain = tree["statements"][0]["node"], frame["statements"][0]["node"]
    items = query.get("select_list", [])
    alone = len(tree["statements"]) == len(items) == 1 and not items[0]["alias"]
    if not alone or query | {"select_list": []} != plain | {"select_list": []}:
        raise UsageError(
            "Bad rule: it must be one expression, with no commas or clauses around it. "
            'Join conditions with AND, and write a name that has spaces as source."a name".'
        )
    return _Reader(con, frame).node(items[0], 0)


def check_text(rule: str) -> None:
    if len(rule) > MOST_CHARACTERS:
        raise UsageError(f"The rule is over the limit of {MOST_CHARACTERS:,} characters.")
    if "\0" in rule or rule.encode(errors="replace").decode() != rule:
        raise UsageError("The rule holds bytes that are not text. Save it as UTF-8.")


def pointed(rule: str, offset: int) -> str:
    """The part of the rule around `offset`, over a mark that points at it."""
    start = max(offset - 60, rule.rfind("\n", 0, offset) + 1)
    line = rule[start : offset + 30].partition("\n")[0].replace("\t", " ")
    return f"  {line}\n  {' ' * (offset - start)}^"


def names(node: Name | Call) -> Iterator[Name]:
    if isinstance(node, Name):
        yield node
    else:
        for argument in node.args:
            yield from names(argument)


def _serialized(con: DuckDBPyConnection, rule: str) -> Json:
    [(text,)] = con.execute(f"SELECT json_serialize_sql({literal(_OPENING + rule)})").fetchall()
    tree: Json = json.loads(text)
    return tree


def _too_deep() -> UsageError:
    return UsageError(f"The rule is nested past the limit of {MOST_DEPTH} levels.")


def _reference(*parts: str) -> Json:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": "", "column_names": list(parts)}


@dataclass(frozen=True)
class _Reader:
    con: DuckDBPyConnection
    frame: Json  # a statement to print an expression in

    def node(self, tree: Json, depth: int) -> Name | Call:
        if tree["class"] == "COLUMN_REF":
            return Name(tuple(tree["column_names"]))
        if tree["class"] == "CONSTANT" and tree["literal"]["kind"] == "STRING":
            return Call("STRING", literal(tree["literal"]["text"]), text=tree["literal"]["text"])
        found: list[Json] = []
        printed = self._printed(self._hollow(tree, found, None, depth) | {"alias": ""})
        first, *rest = printed.split(HOLE)
        pieces = [piece.partition("_") for piece in rest]
        return Call(
            tree.get("function_name", "").lower() or tree["type"],
            HOLE.join([first, *(after for _, _, after in pieces)]),
            tuple(self.node(found[int(number)], depth + 1) for number, _, _ in pieces),
        )

    def _hollow(self, tree: Json, found: list[Json], bound: set[str] | None, depth: int) -> Json:
        """The expression with numbered holes for its arguments, which are added to `found`.

        Inside a lambda, whose parameters are `bound`, only the tables' columns are arguments.
        """
        if depth > MOST_DEPTH:
            raise _too_deep()
        tree = _checked(tree)
        if tree.get("syntax_type") == "LAMBDA_KEYWORD":
            parameters = [each["expression"] for each in tree["lhs"].get("arguments", ())]
            own = {each["column_names"][0].lower() for each in parameters or [tree["lhs"]]}
            bound = own | (bound or set())

        def visit(value: Any) -> Any:
            if isinstance(value, list):
                return [visit(each) for each in value]
            if not isinstance(value, dict) or value.get("class") == "TYPE":
                return value
            if "class" not in value:
                return {key: visit(each) for key, each in value.items()}
            if value["class"] == "COLUMN_REF":
                if value["column_names"][0].lower() in (bound or ()):
                    return value
            elif bound is not None or value["class"] == "LAMBDA":
                return self._hollow(value, found, bound, depth + 1)
            found.append(value)
            return _reference(f"{HOLE}{len(found) - 1}_") | {"alias": value["alias"]}

        return {key: visit(each) for key, each in tree.items()}

    def _printed(self, tree: Json) -> str:
        self.frame["statements"][0]["node"]["select_list"] = [tree]
        query = f"SELECT json_deserialize_sql({literal(json.dumps(self.frame))})"
        return str(self.con.execute(query).fetchall()[0][0]).removeprefix(_OPENING)


def _checked(tree: Json) -> Json:
    """Refuses what has no value for one pair of rows. `source.a.f()` becomes `f(source.a)`."""
    if tree["class"] in _REFUSED:
        raise UsageError(
            f"Bad rule: it compares two rows, so it cannot use {_REFUSED[tree['class']]}."
        )
    if tree["class"] != "FUNCTION":
        return tree
    *owner, function = tree["qualified_name"]["path"]
    if function.lower() in _VOLATILE:
        raise UsageError(f"Bad rule: {function}() has no fixed value for a pair of rows.")
    if len(owner) < 2 or owner[0].lower() not in SIDES:
        return tree
    arguments = [{"name": "", "expression": _reference(*owner)}, *tree.get("arguments", ())]
    plain = {key: value for key, value in tree.items() if key not in ("catalog", "schema")}
    return plain | {"qualified_name": {"path": [function]}, "arguments": arguments}
