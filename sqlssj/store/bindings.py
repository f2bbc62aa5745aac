"""Python values as RDF terms, and terms as rdflib's."""

import math
import re
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from sqlssj.errors import UsageError
from sqlssj.sparql.terms import XSD, Term, iri, tagged, typed
from sqlssj.sparql.translate import parse_term

if TYPE_CHECKING:
    from rdflib.term import Identifier


def as_term(value: object) -> Term:
    """A plain `str` is a string literal; an IRI is an `rdflib.URIRef`."""
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise UsageError(f"The binding {value!a} is not valid Unicode.")
    match value:
        case Term():
            return value
        case str() if type(value) is str:
            return Term("string", value)
        case bool():
            return typed(str(value).lower(), XSD + "boolean")
        case int():
            return typed(str(value), XSD + "integer")
        case float():
            text = "NaN" if math.isnan(value) else repr(float(value)).replace("inf", "INF")
            return typed(text, XSD + "double")
        case Decimal():
            return typed(format(value, "f"), XSD + "decimal")
        case date():
            return typed(
                value.isoformat(), XSD + ("dateTime" if isinstance(value, datetime) else "date")
            )
    import rdflib

    match value:
        case rdflib.URIRef():
            return iri(str(value))
        case rdflib.BNode():
            return Term("blank", f"_:{value}")
        case rdflib.Literal() if value.language:
            return tagged(str(value), value.language)
        case rdflib.Literal():
            return typed(str(value), str(value.datatype or XSD + "string"))
    raise UsageError(
        f"A {type(value).__name__} is no RDF term. Bind an rdflib term, text or a number."
    )


def typed_term(text: str) -> Term:
    """A value from a command line: a term as SPARQL writes it, or else a plain string."""
    try:
        return parse_term(text)
    except UsageError:
        if text.startswith(("<", '"')):
            raise UsageError(f'{text} is not a term such as <iri>, "text" or "1"^^<iri>.') from None
    return as_term(text)


def as_rdflib(kind: str, text: str, tag: str) -> "Identifier":
    import rdflib

    match kind:
        case "iri":
            return rdflib.URIRef(text)
        case "blank":
            return rdflib.BNode(text.removeprefix("_:"))
        case "lang":
            return rdflib.Literal(text, lang=tag)
    return rdflib.Literal(text, datatype=tag or None, normalize=False)
