"""Reads the W3C's test manifests and expected results, and compares solutions with them."""

import json
import xml.etree.ElementTree as ElementTree
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pyoxigraph as ox

from tests.conftest import SHARED

XSD = "http://www.w3.org/2001/XMLSchema#"
_RESULTS = "{http://www.w3.org/2005/sparql-results#}"
_RESULT_SET = ox.NamedNode("http://www.w3.org/2001/sw/DataAccess/tests/result-set#ResultSet")
_NUMBERS = {XSD + name for name in ("integer", "decimal", "float", "double")}


class Description:
    """A small RDF file, as lists of objects by subject and by the predicate's local name."""

    def __init__(self, path):
        self.about = {}
        for s, p, o, _ in ox.parse(path=path, base_iri=path.as_uri()):
            self.about.setdefault(s, {}).setdefault(p.value.rpartition("#")[2], []).append(o)

    def all(self, subject, name):
        return self.about.get(subject, {}).get(name, [])

    def one(self, subject, name):
        return next(iter(self.all(subject, name)), None)

    def having(self, name):
        return next((subject for subject, each in self.about.items() if name in each), None)


@dataclass(frozen=True)
class Entry:
    name: str
    kind: str
    action: Path
    result: Path | None
    data: tuple[Path, ...]
    graphs: tuple[Path, ...]
    lax: bool  # REDUCED may leave any number of duplicates


def path_of(node):
    return node and Path(unquote(node.value.removeprefix("file://")))


@cache
def entries(suite):
    found = []
    for path in sorted((SHARED / "w3c" / suite).glob("*/*/manifest.ttl")):
        manifest = Description(path)
        cell = manifest.one(manifest.having("entries"), "entries")
        while test := manifest.one(cell, "first"):
            cell, action = manifest.one(cell, "rest"), manifest.one(test, "action")
            found.append(
                Entry(
                    f"{path.parent.parent.name}/{path.parent.name}/{test.value.rpartition('#')[2]}",
                    manifest.one(test, "type").value.rpartition("#")[2],
                    path_of(manifest.one(action, "query") or action),
                    path_of(manifest.one(test, "result")),
                    tuple(sorted(map(path_of, manifest.all(action, "data")))),
                    tuple(sorted(map(path_of, manifest.all(action, "graphData")))),
                    manifest.one(test, "resultCardinality") is not None,
                )
            )
    return found


def term(node):
    """A pyoxigraph term as (type, text, tag), with `type` as in the JSON results format."""
    if isinstance(node, ox.Literal):
        return literal(node.value, node.language, node.datatype.value)
    return ("bnode" if isinstance(node, ox.BlankNode) else "uri", node.value, "")


def literal(text, language, datatype):
    tag = "@" + language.lower() if language else (datatype or XSD + "string")
    return ("literal", text, tag)


def triples(quads):
    return [dict(zip("spo", map(term, quad.triple), strict=True)) for quad in set(quads)]


def read_results(path):
    """A boolean, or the variables and a dict for each solution, or None and one for each triple."""
    if path.suffix == ".srj":
        return _from_json(json.loads(path.read_bytes()))
    if path.suffix == ".srx":
        return _from_xml(ElementTree.parse(path).getroot())
    if path.suffix == ".tsv":
        solutions = ox.parse_query_results(path=path)
        names = [each.value for each in solutions.variables]
        return set(names), [{n: term(row[n]) for n in names if row[n]} for row in solutions]
    graph = Description(path)
    if answer := graph.having("boolean"):
        return graph.one(answer, "boolean").value == "true"
    if not (top := next((s for s in graph.about if _RESULT_SET in graph.all(s, "type")), None)):
        return None, triples(ox.parse(path=path, base_iri=path.as_uri()))
    solutions = graph.all(top, "solution")
    solutions.sort(key=lambda each: int(getattr(graph.one(each, "index"), "value", 0)))
    return {each.value for each in graph.all(top, "resultVariable")}, [
        {
            graph.one(b, "variable").value: term(graph.one(b, "value"))
            for b in graph.all(s, "binding")
        }
        for s in solutions
    ]


def _from_json(document):
    if "boolean" in document:
        return document["boolean"]

    def read(each):
        if each["type"] in ("uri", "bnode"):
            return (each["type"], each["value"], "")
        return literal(each["value"], each.get("xml:lang"), each.get("datatype"))

    rows = document["results"]["bindings"]
    return set(document["head"]["vars"]), [{v: read(x) for v, x in row.items()} for row in rows]


def _from_xml(root):
    if (answer := root.find(_RESULTS + "boolean")) is not None:
        return answer.text.strip() == "true"

    def read(node):
        if node.tag != _RESULTS + "literal":
            return (node.tag.removeprefix(_RESULTS), node.text, "")
        language = node.get("{http://www.w3.org/XML/1998/namespace}lang")
        return literal(node.text or "", language, node.get("datatype"))

    names = {each.get("name") for each in root.iter(_RESULTS + "variable")}
    return names, [
        {b.get("name"): read(b[0]) for b in row} for row in root.iter(_RESULTS + "result")
    ]


def by_value(each):
    """The suites spell computed numbers in many ways, so numbers of one datatype go by value."""
    kind, text, tag = each
    try:
        if tag in (XSD + "double", XSD + "float"):
            return kind, f"{float(text) + 0.0:.{6 if tag.endswith('float') else 14}g}", tag
        if tag in _NUMBERS:
            return kind, str(Decimal(text).normalize() + 0), tag
    except (ValueError, ArithmeticError):
        pass
    return each


def same_rows(actual, expected, ordered=False, numbers=by_value):
    """Whether the rows are equal once blank nodes are renamed, one to one."""
    return _canonical(actual, ordered, numbers) == _canonical(expected, ordered, numbers)


def _canonical(rows, ordered, numbers):
    if not any(each[0] == "bnode" for row in rows for each in row.values()):
        listed = [frozenset((v, numbers(each)) for v, each in row.items()) for row in rows]
        return listed if ordered else Counter(listed)
    dataset = ox.Dataset()
    for place, row in enumerate(rows):
        node = ox.BlankNode()
        dataset.add(ox.Quad(node, ox.NamedNode("row:"), ox.Literal(place if ordered else 0)))
        for name, each in row.items():
            blank = each[0] == "bnode"
            value = (
                ox.BlankNode("b" + each[1].encode().hex())
                if blank
                else ox.Literal(repr(numbers(each)))
            )
            dataset.add(ox.Quad(node, ox.NamedNode(f"variable:{name.encode().hex()}"), value))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)
