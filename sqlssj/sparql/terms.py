"""RDF terms, and the kinds into which SPARQL's type rules sort them.

A term is (kind, text, tag). The tag is a literal's datatype or language, and empty for IRIs,
blank nodes and simple literals. A literal of an unknown datatype, or one whose text its datatype
does not allow, is of kind `other`.
"""

import re
from decimal import Decimal
from typing import NamedTuple

XSD = "http://www.w3.org/2001/XMLSchema#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

Kinds = frozenset[str]
NUMERIC_TOWER = ("integer", "decimal", "float", "double")  # each is promoted to the next
NUMBERS = frozenset(NUMERIC_TOWER)
RESOURCES = frozenset({"blank", "iri"})
STRINGS = frozenset({"string", "lang"})
INSTANTS = frozenset({"dateTime", "date"})
VALUED = NUMBERS | INSTANTS | {"boolean"}  # several terms can have one value
LITERALS = VALUED | STRINGS | {"other"}

_DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_DOUBLE = rf"{_DECIMAL}(?:[eE][+-]?[0-9]+)?|[+-]?INF|NaN"
_FOURTH = "(?:0[48]|[2468][048]|[13579][26])"
_DAY = (
    "-?(?:[1-9][0-9]*)?(?:[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
    "|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    f"|(?:[0-9]{{2}}{_FOURTH}|(?:{_FOURTH}|00)00)-02-29)"
)
_TIME = r"T(?:(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?|24:00:00(?:\.0+)?)"
_ZONE = "(?:Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"

# The texts that each kind allows: https://www.w3.org/TR/xmlschema11-2/#built-in-datatypes
LEXICAL_SPACES = {
    "integer": "[+-]?[0-9]+",
    "decimal": _DECIMAL,
    "float": _DOUBLE,
    "double": _DOUBLE,
    "boolean": "true|false|1|0",
    "dateTime": f"{_DAY}{_TIME}{_ZONE}?",
    "date": f"{_DAY}{_ZONE}?",
}
_HUGE = 10**38
INTEGER_RANGES = {
    "long": (-(2**63), 2**63 - 1),
    "int": (-(2**31), 2**31 - 1),
    "short": (-(2**15), 2**15 - 1),
    "byte": (-(2**7), 2**7 - 1),
    "unsignedLong": (0, 2**64 - 1),
    "unsignedInt": (0, 2**32 - 1),
    "unsignedShort": (0, 2**16 - 1),
    "unsignedByte": (0, 2**8 - 1),
    "nonNegativeInteger": (0, _HUGE),
    "positiveInteger": (1, _HUGE),
    "nonPositiveInteger": (-_HUGE, 0),
    "negativeInteger": (-_HUGE, -1),
}


class Term(NamedTuple):
    kind: str
    text: str  # a blank node's starts with `_:`
    tag: str = ""

    def __str__(self) -> str:
        """A short form for comments and messages."""
        if self.kind == "iri":
            return f"<{self.text}>"
        return repr(self.text) if self.kind in STRINGS else self.text


def iri(text: str) -> Term:
    return Term("iri", text)


def tagged(text: str, language: str) -> Term:
    return Term("lang", text, language.lower())


def typed(text: str, datatype: str) -> Term:
    name = datatype.removeprefix(XSD) if datatype.startswith(XSD) else ""
    if name == "string":
        return Term("string", text)
    kind = "integer" if name in INTEGER_RANGES else name
    valid = kind in LEXICAL_SPACES and re.fullmatch(LEXICAL_SPACES[kind], text) is not None
    if valid and name in INTEGER_RANGES:
        least, most = INTEGER_RANGES[name]
        valid = least <= Decimal(text) <= most  # int() refuses a very long text
    return Term(kind if valid else "other", text, datatype)


def local_name(text: str) -> str:
    """The end of an IRI or a variable's name, as a plain SQL word."""
    end = re.split("[/#:]", text.rstrip("/#"))[-1]
    return re.sub("[^a-z0-9]+", "_", end.lower()).strip("_")[:30]


RDF_TYPE = iri(RDF + "type")
TRUE = Term("boolean", "true", XSD + "boolean")
