"""Reads the terms and variables of one query, under its prefixes and base IRI."""

import re
from collections.abc import Mapping
from itertools import count

from lark import Token

from sqlssj.sparql.algebra import Node, Variable
from sqlssj.sparql.syntax import QuerySyntaxError, Syntax, syntax_error
from sqlssj.sparql.terms import RDF, RDF_TYPE, XSD, Term, iri, tagged, typed

_ESCAPES = dict(zip("tbnrf\"'\\", "\t\b\n\r\f\"'\\", strict=True))
_NOT_IN_NAMES = (
    "[\x80-\xb6\xb8-\xbf\xd7\xf7\u037e\u2000-\u200b\u200e-\u203e\u2041-\u206f\u2190-\u2bff"
    "\u2ff0-\u3000\ue000-\uf8ff\ufdd0-\ufdef\ufffe\uffff\U000f0000-\U0010ffff]"
)
_SCHEME = re.compile("[A-Za-z][A-Za-z0-9+.-]*:")
_IRI_PARTS = re.compile(r"([^:/?#]+:)?(//[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?")


class Names:
    def __init__(self, text: str, base: str | None, prefixes: Mapping[str, str]) -> None:
        self.base = base
        self.order: dict[Variable, int] = {}  # visible variables, as they first appear
        self._text = text
        self._prefixes = dict(prefixes)
        self._serial = count(1)

    def declare(self, declaration: Syntax) -> None:
        *prefix, target = tokens(declaration)
        if not prefix:
            self.base = self.term(target).text
            return
        name, _, local = self._checked(prefix[0]).partition(":")
        if local:
            raise self.error(prefix[0], "a prefix must end at its colon.")
        self._prefixes[name] = self.term(target).text

    def fresh(self, role: str) -> Variable:
        return f"{role}#{next(self._serial)}"

    def variable(self, token: Token) -> Variable:
        name = self._checked(token)[1:]
        self.order.setdefault(name, token.start_pos or 0)
        return name

    def node(self, syntax: Token | Syntax) -> Node:
        if isinstance(syntax, Token) and syntax.type == "VAR":
            return self.variable(syntax)
        return self.term(syntax)

    def term(self, syntax: Token | Syntax) -> Term:
        if not isinstance(syntax, Token):
            return iri(RDF + "nil") if syntax.data == "nil" else self._literal(*tokens(syntax))
        match syntax.type:
            case "PNAME":
                return self._expanded(syntax)
            case "IRIREF":
                return iri(resolve(syntax[1:-1], self.base))
            case "A":
                return RDF_TYPE
            case "BLANK":
                return Term("blank", self._checked(syntax))
            case "BOOLEAN":
                return Term("boolean", syntax.lower(), XSD + "boolean")
        kind = "double" if "e" in syntax.lower() else "decimal" if "." in syntax else "integer"
        return Term(kind, str(syntax), XSD + kind)

    def string(self, token: Token) -> str:
        def unescape(escape: re.Match[str]) -> str:
            if len(escape[1]) > 1:
                return chr(int(escape[1][1:], 16))
            if escape[1] not in _ESCAPES:
                raise self.error(token, f"{escape[0]} is not an escape. Write \\{escape[0]}.")
            return _ESCAPES[escape[1]]

        quotes = 3 if token[:3] in ('"""', "'''") else 1
        return re.sub(r"\\((?:u|U0000)00[0-9A-Fa-f]{2}|.)", unescape, token[quotes:-quotes])

    def error(self, where: Token | Syntax, problem: str) -> QuerySyntaxError:
        if not isinstance(where, Token):
            inside = where.scan_values(lambda each: isinstance(each, Token))
            where = next(inside, Token("", ""))
        return syntax_error(self._text, where.start_pos or 0, problem)

    def _literal(self, string: Token, suffix: Token | None = None) -> Term:
        text = self.string(string)
        if suffix is None:
            return Term("string", text)
        if suffix.type == "LANGTAG":
            return tagged(text, suffix[1:])
        return typed(text, self.term(suffix).text)

    def _expanded(self, token: Token) -> Term:
        prefix, _, local = self._checked(token).partition(":")
        if prefix not in self._prefixes:
            problem = f"the prefix {prefix}: is not declared. Add PREFIX {prefix}: <...>."
            raise self.error(token, problem)
        return iri(self._prefixes[prefix] + local.replace("\\", ""))

    def _checked(self, token: Token) -> str:
        if not token.isascii() and (found := re.search(_NOT_IN_NAMES, token)):
            problem = f"the character {found[0]!a} cannot be part of a name."
            raise syntax_error(self._text, (token.start_pos or 0) + found.start(), problem)
        return str(token)


def tokens(syntax: Syntax) -> list[Token]:
    return [child for child in syntax.children if isinstance(child, Token)]


def trees(syntax: Syntax) -> list[Syntax]:
    return [child for child in syntax.children if child and not isinstance(child, Token)]


def resolve(reference: str, base: str | None) -> str:
    """RFC 3986, section 5.2. Unlike `urljoin`, it keeps an empty `#` and knows every scheme."""
    if base is None or _SCHEME.match(reference):
        return reference
    scheme, authority, path, query, _ = _IRI_PARTS.findall(base)[0]
    _, new_authority, new_path, new_query, fragment = _IRI_PARTS.findall(reference)[0]
    if not new_authority and not new_path:
        return f"{scheme}{authority}{path}{new_query or query}{fragment}"
    if not new_authority and not new_path.startswith("/"):
        new_path = (path[: path.rfind("/") + 1] or ("/" if authority else "")) + new_path
    kept: list[str] = []
    for segment in (segments := new_path.split("/")):
        if segment == ".." and kept not in ([], [""]):
            kept.pop()
        elif segment not in (".", ".."):
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return f"{scheme}{new_authority or authority}{'/'.join(kept)}{new_query}{fragment}"
