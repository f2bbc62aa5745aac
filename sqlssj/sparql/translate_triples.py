"""Spells out a block of triples: its lists, blank nodes and property paths.

https://www.w3.org/TR/sparql11-query/#sparqlTranslatePathPatterns
"""

from lark import Token

from sqlssj.sparql.algebra import Alternatives, Call, Closure, Node, Pattern, Triple, filtered, join
from sqlssj.sparql.names import Names, tokens, trees
from sqlssj.sparql.syntax import Syntax
from sqlssj.sparql.terms import RDF, Term, iri


class TriplesReader:
    """A blank node becomes a hidden variable, or in a CONSTRUCT template stays a blank node."""

    def __init__(self, names: Names, template: bool = False) -> None:
        self._names = names
        self._template = template
        self._homes: dict[str, object] = {}
        self._home: object = None
        self._patterns: list[Pattern] = []

    def read(self, block: Syntax, home: object = None) -> list[Pattern]:
        """`home` stands for the basic graph pattern, outside which a label may not be used."""
        self._home, self._patterns = home, []
        for triples in trees(block):
            subject, *properties = triples.children
            self._describe(self._node(subject), properties)
        return self._patterns

    def _describe(self, subject: Node, properties: list[Token | Syntax]) -> None:
        for each in properties:
            assert not isinstance(each, Token)
            verb, *objects = each.children
            for node in objects:
                target = self._node(node)
                self._patterns += self._path(subject, verb, target)

    def _node(self, syntax: Token | Syntax) -> Node:
        if isinstance(syntax, Token):
            return self._labelled(syntax) if syntax.type == "BLANK" else self._names.node(syntax)
        if syntax.data in ("literal", "nil"):
            return self._names.term(syntax)
        if syntax.data != "collection":
            self._describe(node := self._blank(), syntax.children)
            return node
        rest: Node = iri(RDF + "nil")
        for item in reversed([self._node(child) for child in syntax.children]):
            cell = self._blank()
            self._patterns.append(Triple(cell, iri(RDF + "first"), item))
            self._patterns.append(Triple(cell, iri(RDF + "rest"), rest))
            rest = cell
        return rest

    def _blank(self) -> Node:
        name = self._names.fresh("blank")
        return Term("blank", name) if self._template else name

    def _labelled(self, token: Token) -> Node:
        node = self._names.term(token)
        if self._homes.setdefault(node.text, self._home) is not self._home:
            raise self._names.error(token, f"{token} is already used in another graph pattern.")
        return node if self._template else f"{node.text[2:]}#"

    def _path(self, start: Node, path: Token | Syntax, end: Node) -> list[Pattern]:
        if isinstance(path, Token):
            return [Triple(start, self._names.node(path), end)]
        if self._template:
            raise self._names.error(path, "a CONSTRUCT template cannot hold a property path.")
        parts = path.children
        match path.data:
            case "inverse":
                return self._path(end, parts[0], start)
            case "sequence":
                stops = [start, *(self._names.fresh("via") for _ in parts[1:]), end]
                legs = zip(stops, parts, stops[1:], strict=False)
                return [pattern for leg in legs for pattern in self._path(*leg)]
            case "path":
                return [Alternatives(tuple(join(*self._path(start, p, end)) for p in parts))]
            case "negated":
                return [self._negated(start, path, end)]
        source, target = self._names.fresh("source"), self._names.fresh("target")
        inner, repeats = parts[0], {parts[1]}
        while not isinstance(inner, Token) and inner.data == "repeated":  # (p+)? is p*
            repeats.add(inner.children[1])
            inner = inner.children[0]
        edges = join(*self._path(source, inner, target))
        reflexive = repeats != {"+"} or _matches_nothing_walked(inner)
        return [Closure(start, end, edges, source, target, reflexive, repeats != {"?"})]

    def _negated(self, start: Node, path: Syntax, end: Node) -> Pattern:
        def all_but(subject: Node, excluded: list[Token], target: Node) -> Pattern:
            predicate = self._names.fresh("predicate")
            tests = (Call("!=", (predicate, self._names.term(each))) for each in excluded)
            return filtered(join(Triple(subject, predicate, target)), tests)

        forward, backward = tokens(path), [tokens(each)[0] for each in trees(path)]
        if not backward:
            return all_but(start, forward, end)
        if not forward:
            return all_but(end, backward, start)
        return Alternatives((all_but(start, forward, end), all_but(end, backward, start)))


def _matches_nothing_walked(path: Token | Syntax) -> bool:
    """Whether the path leads from a node to itself without following any edge."""
    if isinstance(path, Token) or path.data == "negated":
        return False
    if path.data == "repeated":
        return path.children[1] != "+" or _matches_nothing_walked(path.children[0])
    combine = all if path.data == "sequence" else any
    return combine(map(_matches_nothing_walked, path.children))
