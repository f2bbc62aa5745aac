"""Translates a query to the algebra, and checks the rules that the grammar cannot state.

https://www.w3.org/TR/sparql11-query/#sparqlQuery
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import cast

from lark import Token

from sqlssj.errors import UsageError
from sqlssj.sparql import algebra
from sqlssj.sparql.algebra import (
    Aggregate,
    Alternatives,
    Call,
    Dataset,
    Expression,
    Extend,
    Graph,
    Group,
    Join,
    LeftJoin,
    Minus,
    Pattern,
    Query,
    Select,
    Triple,
    Values,
    Variable,
    filtered,
    join,
)
from sqlssj.sparql.names import Names, tokens, trees
from sqlssj.sparql.syntax import Syntax, expand_code_points, syntax_tree
from sqlssj.sparql.terms import XSD, Term
from sqlssj.sparql.translate_expressions import ExpressionReader
from sqlssj.sparql.translate_triples import TriplesReader

MOST_DEPTH = 1000
_FRAMES_PER_LEVEL = 12
_MOST_ROWS = 2**61


def parse(text: str, base: str | None = None, prefixes: Mapping[str, str] | None = None) -> Query:
    text = expand_code_points(text)
    prologue, form = trees(syntax_tree(text))
    _make_room(_depth(form))
    names = Names(text, base, prefixes or {})
    for declaration in trees(prologue):
        names.declare(declaration)
    return _Translator(names).query(form)


def parse_term(text: str) -> Term:
    """One IRI, literal or blank node label, with nothing around it."""
    if re.fullmatch(r"_:[\w.-]+", text):
        return Term("blank", text)
    if re.fullmatch(r'(?s)<[^<>]*>|".*"(@[\w-]+|\^\^[^ ]+)?|[\w.+-]+', text):
        match parse(f"ASK {{}} VALUES ?term {{ {text} }}", prefixes={"xsd": XSD}).select.pattern:
            case Join((Values(_, ((Term() as term,),)),)):
                return term
    raise UsageError(f"{text} is not an RDF term.")


def _depth(root: Syntax) -> int:
    """A bound on the height of the algebra: each OPTIONAL, BIND or `+` wraps what precedes it."""
    deepest, stack = 0, [(root, 0)]
    while stack:
        syntax, depth = stack.pop()
        inner = [] if syntax.data == "values" else trees(syntax)
        depth += 1 + sum(each.data in ("optional", "minus", "bind", "alias") for each in inner)
        depth += len(syntax.children) // 2 if syntax.data in ("sum", "product") else 0
        deepest = max(deepest, depth)
        stack += ((each, depth) for each in inner)
    return deepest


def _make_room(depth: int) -> None:
    """Later stages recurse over the algebra, deeper than Python allows by default."""
    if depth > 2 * MOST_DEPTH:
        raise UsageError(
            f"The query is too deep: the limit is {MOST_DEPTH:,} OPTIONAL, MINUS, BIND or AS "
            "clauses one after another."
        )
    if (frames := 500 + _FRAMES_PER_LEVEL * depth) > sys.getrecursionlimit():
        sys.setrecursionlimit(frames)


class _Translator:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._triples = TriplesReader(names)

    def query(self, form: Syntax) -> Query:
        parts = _by_rule(form)
        dataset = self._dataset(parts["dataset"])
        match form.data:
            case "select":
                return Query("SELECT", self._select(form, self._group(parts["group"])), dataset)
            case "ask":
                select = self._select(form, self._group(parts["group"]))
                return Query("ASK", replace(select, variables=()), dataset)
            case "describe":
                select = self._select(
                    form, self._group(parts["group"]) if "group" in parts else Join()
                )
                listed = tokens(parts["described"])
                nodes = (
                    select.variables if listed == ["*"] else tuple(map(self._names.node, listed))
                )
                select = replace(select, variables=tuple(algebra.variables_of(*nodes)))
                return Query("DESCRIBE", select, dataset, described=nodes)
        blocks = trees(parts["template"])
        reader = TriplesReader(self._names, template=True)
        template = tuple(cast(Triple, each) for block in blocks for each in reader.read(block))
        select = self._select(form, self._group(parts.get("group", parts["template"])))
        used = algebra.variables_of(*(node for triple in template for node in triple))
        return Query(
            "CONSTRUCT", replace(select, variables=self._in_order(used)), dataset, template
        )

    def _dataset(self, syntax: Syntax) -> Dataset | None:
        def graphs(rule: str) -> tuple[Term, ...]:
            return tuple(self._names.term(g.children[0]) for g in trees(syntax) if g.data == rule)

        return Dataset(graphs("default_graph"), graphs("named_graph")) if syntax.children else None

    def _group(self, syntax: Syntax) -> Pattern:
        return filtered(*self._group_and_filters(syntax))

    def _group_and_filters(self, syntax: Syntax) -> tuple[Pattern, tuple[Expression, ...]]:
        reader = ExpressionReader(self._names, self._group)
        members: list[Pattern] = []
        filters: list[Expression] = []
        home = object()
        for element in trees(syntax):
            first, last = element.children[0], cast(Syntax, element.children[-1])
            if element.data not in ("triples_block", "filter"):
                home = object()
            match element.data:
                case "triples_block":
                    members += self._triples.read(element, home)
                case "filter":
                    filters += _conjuncts(reader.read(first))
                case "subselect":
                    members.append(self._select(element, self._group(_by_rule(element)["group"])))
                case "union":
                    groups = tuple([self._group(each) for each in trees(element)])
                    members.append(Alternatives(groups) if len(groups) > 1 else groups[0])
                case "graph":
                    members.append(Graph(self._names.node(first), self._group(last)))
                case "values":
                    members.append(self._values(element))
                case "optional":
                    members = [LeftJoin(join(*members), *self._group_and_filters(last))]
                case "minus":
                    members = [Minus(join(*members), self._group(last))]
                case "bind":
                    members = [self._extend(join(*members), last, reader)]
                case "service":
                    raise UsageError(
                        "SERVICE (federated query) is not supported: sqlssj never uses the "
                        "network. Load that data into the store."
                    )
        return reader.ready_for(join(*members), *filters), tuple(filters)

    def _extend(
        self,
        pattern: Pattern,
        alias: Syntax,
        reader: ExpressionReader,
        expression: Expression | None = None,
    ) -> Pattern:
        expression = expression or reader.read(alias.children[0])
        token = tokens(alias)[-1]
        if (variable := self._names.variable(token)) in pattern.possible:
            raise self._names.error(token, f"{token} is already in use, and AS needs a new name.")
        return Extend(reader.ready_for(pattern, expression), variable, expression)

    def _values(self, syntax: Syntax) -> Values:
        header, *data = syntax.children
        if isinstance(header, Token):
            names, rows = [header], [[datum] for datum in data]
        else:
            names, rows = tokens(header), [cast(Syntax, row).children for row in data]
        variables = tuple(map(self._names.variable, names))
        if len(set(variables)) < len(variables):
            raise self._names.error(header, "VALUES names a variable twice.")
        for row in rows:
            if len(row) != len(variables):
                problem = f"a row of VALUES has {len(row)} values for {len(variables)} variables."
                raise self._names.error(row[0] if row else syntax, problem)

        def datum(each: Token | Syntax) -> Term | None:
            return None if getattr(each, "type", "") == "UNDEF" else self._names.term(each)

        return Values(variables, tuple(tuple(map(datum, row)) for row in rows))

    def _select(self, form: Syntax, pattern: Pattern) -> Select:
        parts = _by_rule(form)
        clauses = {rule: each.children for rule, each in _by_rule(parts["modifiers"]).items()}
        modifier, *items = parts["projection"].children if "projection" in parts else [None]
        reader = ExpressionReader(self._names, self._group)
        outputs = [
            (item, reader.read(item if isinstance(item, Token) else item.children[0], True))
            for item in items
            if item is not None and item != "*"
        ]
        having = [c for h in clauses.get("having", ()) for c in _conjuncts(reader.read(h, True))]
        sorting = [cast(Syntax, each) for each in clauses.get("order_by", ())]
        sort_keys = [reader.read(each.children[0], True) for each in sorting]

        if grouped := bool(reader.aggregates) or "group_by" in clauses:
            if items == ["*"]:
                raise self._names.error(parts["projection"], "SELECT * cannot be used with groups.")
            loose = algebra.variables_of(*having, *sort_keys)
            pattern = self._grouped(pattern, clauses.get("group_by", []), reader, loose)
        pattern = filtered(reader.ready_for(pattern, *having), having)
        if "values" in clauses:
            pattern = join(pattern, self._values(trees(parts["modifiers"])[-1]))
        if grouped:
            self._check_grouped(outputs, pattern, sampled=loose)

        variables = [] if outputs else list(self._in_order(pattern.possible))
        for item, expression in outputs:
            if not isinstance(item, Token):
                pattern = self._extend(pattern, item, reader, expression)
            variables.append(self._names.variable(_target(item)))
        order = []
        for each, key in zip(sorting, sort_keys, strict=True):
            pattern, variable = self._named(reader.ready_for(pattern, key), key, "order")
            order.append((variable, each.data == "descending"))
        offset, limit = (_row_count(clauses.get(rule)) for rule in ("offset", "limit"))
        unique = tuple(dict.fromkeys(variables))
        distinct = getattr(modifier, "type", "") == "DISTINCT"
        return Select(pattern, unique, tuple(order), distinct, offset or 0, limit)

    def _grouped(
        self,
        pattern: Pattern,
        conditions: list[Token | Syntax],
        reader: ExpressionReader,
        loose: Iterable[Variable],
    ) -> Group:
        """`loose` variables, which HAVING or ORDER BY use outside aggregates, are sampled."""
        keys = []
        for condition in conditions:
            if not isinstance(condition, Token) and condition.data == "alias":
                pattern = self._extend(pattern, condition, reader)
                keys.append(self._names.variable(_target(condition)))
            else:
                key = reader.read(condition)
                pattern, variable = self._named(reader.ready_for(pattern, key), key, "key")
                keys.append(variable)
        aggregates = [(name, each) for each, name in reader.aggregates.items()]
        pattern = reader.ready_for(pattern, *(a.argument for _, a in aggregates if a.argument))
        sampled = sorted(pattern.possible.intersection(loose).difference(keys))
        aggregates += ((variable, Aggregate("sample", variable)) for variable in sampled)
        return Group(pattern, tuple(dict.fromkeys(keys)), tuple(aggregates))

    def _check_grouped(
        self,
        outputs: list[tuple[Token | Syntax, Expression]],
        pattern: Pattern,
        sampled: frozenset[Variable],
    ) -> None:
        group = next(each for each in _spine(pattern) if isinstance(each, Group))
        known = set(pattern.possible - sampled.difference(group.keys))
        for item, expression in outputs:
            for leaf in algebra.subexpressions(expression):
                if isinstance(leaf, str) and algebra.is_visible(leaf) and leaf not in known:
                    problem = f"?{leaf} must be in GROUP BY or inside an aggregate such as SAMPLE."
                    raise self._names.error(item, problem)
            known.add(self._names.variable(_target(item)))

    def _named(self, pattern: Pattern, value: Expression, role: str) -> tuple[Pattern, Variable]:
        if isinstance(value, str):
            return pattern, value
        return Extend(pattern, variable := self._names.fresh(role), value), variable

    def _in_order(self, variables: Iterable[Variable]) -> tuple[Variable, ...]:
        visible = filter(algebra.is_visible, variables)
        return tuple(sorted(visible, key=self._names.order.__getitem__))


def _by_rule(syntax: Syntax) -> dict[str, Syntax]:
    return {str(each.data): each for each in trees(syntax)}


def _target(item: Token | Syntax) -> Token:
    return item if isinstance(item, Token) else tokens(item)[-1]


def _spine(pattern: Pattern) -> Iterator[Pattern]:
    while True:
        yield pattern
        pattern = algebra.children(pattern)[0]


def _row_count(clause: list[Token | Syntax] | None) -> int | None:
    digits = str(clause[0]).lstrip("0")[:20] if clause else None
    return None if digits is None else min(int(digits or 0), _MOST_ROWS)


def _conjuncts(expression: Expression) -> list[Expression]:
    if isinstance(expression, Call) and expression.name == "&&":
        return [part for each in expression.arguments for part in _conjuncts(each)]
    return [expression]
