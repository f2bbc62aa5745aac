"""RDF documents in any syntax, as files of lines that `rdf/statements.sql` can split."""

import codecs
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Union
from xml.parsers import expat

from sqlssj.errors import InputError, UsageError, suggestion
from sqlssj.store.catalog import STORE
from sqlssj.tables.files import find_files
from sqlssj.tables.formats import compression, extension
from sqlssj.tables.table import Workspace
from sqlssj.tables.text import open_bytes

if TYPE_CHECKING:
    import rdflib

RdfSource = Union[str, PathLike[str], "rdflib.Graph"]
SYNTAXES = {
    "nt": "nt", "ntriples": "nt", "nq": "nq", "nquads": "nq", "ttl": "ttl", "turtle": "ttl",
    "n3": "ttl", "trig": "trig", "rdf": "rdf", "xml": "rdf", "owl": "rdf", "rdfs": "rdf",
    "jsonld": "jsonld", "json": "jsonld",
}  # fmt: skip
_LINE_BASED = ("nt", "nq")
_ABSOLUTE_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]*')


@dataclass(frozen=True)
class Document:
    label: str  # names it in messages
    path: Path
    syntax: str
    base: str | None = None
    rewritten: bool = False


def checked_iri(text: str, option: str) -> str:
    if not _ABSOLUTE_IRI.fullmatch(text := str(text).removeprefix("<").removesuffix(">")):
        raise UsageError(f"{option} takes a full IRI such as http://example.org/a, not {text!r}.")
    return text


def find_documents(
    workspace: Workspace, sources: Iterable[RdfSource], syntax: str | None, base: str | None
) -> Iterator[Document]:
    if syntax is not None and syntax.lower() not in SYNTAXES:
        raise UsageError(f"Unknown syntax {syntax!r}. {suggestion(syntax, SYNTAXES)}")
    for source in sources:
        if not isinstance(source, str | PathLike):
            yield _from_rdflib(workspace, source)
            continue
        if STORE.holds(source):
            raise UsageError(f"{source} is a store. To copy it, use `sqlssj rdf convert`.")
        for path in (file.path for file in find_files(source)):
            label = str(source) if path == Path(source).absolute() else str(path)
            if (name := (syntax or extension(path)[1:]).lower()) not in SYNTAXES:
                raise InputError(
                    f"{label}: its name does not end in .nt, .nq, .ttl, .trig, .rdf or .jsonld. "
                    "If it is RDF, load it with --syntax."
                )
            yield Document(label, path, SYNTAXES[name], base or path.as_uri())


def as_lines(workspace: Workspace, document: Document) -> Document:
    """The document as a plain file of N-Triples or N-Quads."""
    if document.syntax not in _LINE_BASED:
        return rewritten(workspace, document)
    if document.path.is_file() and not compression(document.path):
        return document
    # Unlike DuckDB, Python's readers notice a compressed file that was cut short.
    copy = workspace.scratch_file("lines")
    with open_bytes(document.path) as stream, copy.open("wb") as out:
        shutil.copyfileobj(stream, out, 2**20)
    return replace(document, path=copy)


def rewritten(workspace: Workspace, document: Document) -> Document:
    """The document parsed in full and written as regular N-Quads."""
    import pyoxigraph

    syntax = pyoxigraph.RdfFormat.from_extension(document.syntax)
    copy = workspace.scratch_file("lines")
    with open_bytes(document.path) as stream:
        text = _Xml(stream) if document.syntax == "rdf" else _Utf8(stream)
        try:
            quads = pyoxigraph.parse(text, syntax, base_iri=document.base)  # type: ignore[arg-type]
            pyoxigraph.serialize(quads, copy, pyoxigraph.RdfFormat.N_QUADS)
        except SyntaxError as error:
            line = error.lineno or text.lines
            place = f", line {line}" if line else ""
            problem = re.sub(r"^Parser error .*?\d: ", "", error.msg)[:300]
            raise InputError(f"{document.label}{place}: {problem}") from None
        except expat.ExpatError as error:
            problem = expat.ErrorString(error.code)
            raise InputError(
                f"{document.label}, line {error.lineno}: not XML: {problem}."
            ) from None
        except MemoryError:
            raise InputError(f"{document.label}: a term is over the limit of 16 MB.") from None
    return replace(document, path=copy, syntax="nq", rewritten=True)


class _Utf8:
    """A stream less its byte order mark, and in UTF-8 if the mark says UTF-16."""

    lines = 0  # given out, if they are counted

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._waiting = stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        self._decoder = None
        if self._waiting.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self._decoder = codecs.getincrementaldecoder("utf-16")()
            self._waiting = self._decoder.decode(self._waiting).encode()

    def read(self, size: int) -> bytes:
        while not self._waiting and (block := self._stream.read(size)):
            self._waiting = self._decoder.decode(block).encode() if self._decoder else block
        block, self._waiting = self._waiting[:size], self._waiting[size:]
        return block


class _Xml(_Utf8):
    """Gives a line at a time, and each only once Expat has passed it.

    The RDF/XML parser knows no line numbers, accepts a file that was cut short, and expands
    entities without limit.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream)
        self._checker = expat.ParserCreate("utf-8")
        self._inside_line = False

    def read(self, size: int) -> bytes:
        line, end, rest = super().read(size).partition(b"\n")
        self._waiting = rest + self._waiting
        self.lines += not self._inside_line
        self._inside_line = not end
        self._checker.Parse(line + end, not line + end)
        return line + end


def _from_rdflib(workspace: Workspace, graph: object) -> Document:
    import rdflib

    if not isinstance(graph, rdflib.Graph):
        raise UsageError(f"RDF comes as a path or an rdflib graph, not a {type(graph).__name__}.")
    syntax = "nquads" if graph.context_aware else "nt"
    with (copy := workspace.scratch_file("lines")).open("wb") as out:
        try:
            graph.serialize(out, syntax, encoding="utf-8")
        except Exception as error:  # rdflib raises the bare class for an IRI that is not one
            raise InputError(f"The rdflib graph cannot be read: {error}") from error
    return Document("the rdflib graph", copy, SYNTAXES[syntax])
