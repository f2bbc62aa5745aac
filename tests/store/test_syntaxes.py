"""Loading every syntax: the W3C's suites, files as people save them, and damaged ones."""

import bz2
import gzip
import lzma
from random import Random

import pyoxigraph as ox
import pytest
import rdflib

import sqlssj
from sqlssj.engine.run import Run
from sqlssj.store.building import encode_new
from sqlssj.store.documents import find_documents
from tests.sparql import w3c

QUADS = "SELECT ?s ?p ?o ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"
LINES = '<http://e/a> <http://e/p> "é 1"@en .\n<http://e/a> <http://e/p> <http://e/b> .\n'
ROWS = [("<http://e/a>", "<http://e/p>", o, None) for o in ('"é 1"@en', "<http://e/b>")]
ENTRIES = w3c.entries("rdf")


def encoded(path, base=None):
    """The quads that loading makes of a file, short of writing them."""

    def term(kind, text, tag):
        if kind in ("iri", "blank"):
            return ("uri" if kind == "iri" else "bnode", text, "")
        return w3c.literal(text, kind == "lang" and tag, tag)

    with Run(threads=1) as run:
        encode_new(run, list(find_documents(run.database, [path], None, base)), None)
        terms = {id: term(*rest) for id, *rest in run.fetch("FROM terms")}
        quads = run.fetch("SELECT s, p, o, g FROM quads")
    return [
        {name: terms[id] for name, id in zip("spog", each, strict=True) if id} for each in quads
    ]


def parsed(path):
    nodes = (zip("spog", quad, strict=True) for quad in set(ox.parse(path=path, lenient=True)))
    return [{n: w3c.term(x) for n, x in each if x != ox.DefaultGraph()} for each in nodes]


def rows(store):
    return sorted(store.query(QUADS).pl(terms=True).rows(), key=str)


def test_the_suites_are_all_there(shared):
    assert len(ENTRIES) == 826


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda each: each.name)
def test_w3c_syntax(entry):
    base = (
        f"https://w3c.github.io/rdf-tests/rdf/rdf11/{entry.action.parent.name}/{entry.action.name}"
    )
    if "Negative" in entry.kind:
        with pytest.raises(sqlssj.InputError, match=entry.action.name):
            encoded(entry.action, base)
    elif entry.result or entry.action.suffix in (".nt", ".nq"):
        expected = parsed(entry.result or entry.action)
        assert w3c.same_rows(encoded(entry.action, base), expected, numbers=lambda each: each)
    else:
        assert len(encoded(entry.action, base)) == len(
            set(ox.parse(path=entry.action, base_iri=base))
        )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf.nt", LINES.replace("\n", "\r\n").encode()),
        ("mixed.nt", LINES.replace("\n", "\r\n", 1).encode()),
        ("bom.nt", LINES.encode("utf-8-sig")),
        ("bom.ttl", LINES.encode("utf-8-sig")),
        ("utf16.nt", LINES.encode("utf-16")),
        ("tabs.nt", LINES.replace("> ", ">\t").encode()),
        ("comments.nt", f"# title\n\n{LINES}\n  \n{LINES[:-1]} # again".encode()),
        ("escapes.nt", LINES.replace("é", "\\u00E9").replace("@en", "@EN").encode()),
        ("it's [a] g=1.NT", LINES.encode()),
        ("packed.nt.gz", gzip.compress(LINES.encode())),
        ("packed.ttl.bz2", bz2.compress(LINES.encode())),
        ("packed.nq.xz", lzma.compress(LINES.encode())),
        (
            "data.rdf",
            ox.serialize(ox.parse(LINES, ox.RdfFormat.N_TRIPLES), None, ox.RdfFormat.RDF_XML),
        ),
        (
            "data.jsonld",
            ox.serialize(ox.parse(LINES, ox.RdfFormat.N_TRIPLES), None, ox.RdfFormat.JSON_LD),
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_as_saved_gives_the_clean_result(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert rows(sqlssj.open_store(tmp_path / name)) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.nt", (LINES + "<http://e/a> <http://e/p> oops .\n").encode(), "a.nt, line 3: "),
        ("a.nt", (LINES + "<http://e/a> <http://e/p> <http://e/b>").encode(), "a.nt, line 3: "),
        ("a.nt", LINES.encode("cp1252"), "a.nt, line 1: .*UTF-8"),
        ("a.nt", b"<a:a> <a:a> <<( <a:a> <a:a> <a:a> )>> .", "a.nt: .*RDF 1.1"),
        ("a.ttl", b"\n\n:a :b :c .", "a.ttl, line 3: .*prefix"),
        ("a.nt.gz", gzip.compress(LINES.encode())[:-8], "a.nt.gz: .*ended"),
        (
            "a.rdf",
            b"<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\n\n</x>",
            "a.rdf, line 3: ",
        ),
        (
            "a.rdf",
            b"<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\n<r:Description>",
            "a.rdf, line 2: ",
        ),
        (
            "a.rdf",
            b"<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\n<r:li/>\n</r:RDF>",
            "a.rdf, line 2: ",
        ),
        ("a.jsonld", b'{"@id": "a:a",\n"a:p": }', "a.jsonld, line 2: "),
        ("a.jsonld", b'{"@context": "file:///absent", "@id": "a:a"}', "a.jsonld.*context"),
        ("a.txt", LINES.encode(), "a.txt: .*--syntax"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_file_is_named_and_leaves_no_store(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(sqlssj.InputError, match=message):
        sqlssj.load_rdf(tmp_path / name, tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_blank_nodes_are_scoped_to_their_file(tmp_path):
    for name in ("a.nt", "b.ttl"):
        (tmp_path / name).write_text("_:x <e:p> _:x .\n")
    sqlssj.load_rdf([tmp_path / "a.nt", tmp_path / "b.ttl"], tmp_path / "store")
    store = sqlssj.load_rdf(tmp_path / "*.nt", tmp_path / "store", add=True)
    assert store.query("SELECT DISTINCT ?x { ?x ?p ?x }").count() == 3


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # rdflib's own, in Dataset
def test_rdflib_graphs_and_datasets(tmp_path):
    graph = rdflib.Graph().parse(data=LINES, format="nt")
    assert rows(sqlssj.load_rdf(graph, tmp_path / "graph")) == ROWS
    dataset = rdflib.Dataset().parse(data=f"{LINES} <e:g> {{ <e:a> <e:a> <e:a> }}", format="trig")
    quad = ("<e:a>", "<e:a>", "<e:a>", "<e:g>")
    assert rows(sqlssj.load_rdf(dataset, tmp_path / "dataset")) == [quad, *ROWS]


def test_a_real_vocabulary_comes_back_whole(shared, tmp_path):
    source = shared / "vocabularies" / "schemaorg-30.0.nt.gz"
    store = sqlssj.load_rdf(source, tmp_path / "store", schema="pt")
    store.query("CONSTRUCT WHERE { ?s ?p ?o }").write(tmp_path / "out.nt")
    original = ox.parse(gzip.decompress(source.read_bytes()), ox.RdfFormat.N_TRIPLES)
    assert set(ox.parse(path=tmp_path / "out.nt")) == set(original)


def test_damaged_lines_load_as_the_parser_reads_them_or_are_refused(tmp_path):
    random, file = Random(1), tmp_path / "fuzz.nq"
    clean = (LINES + '_:b.c <a:p> "\\t\\u00e9\\" <a:b>"^^<a:t> _:g .\n').encode()
    pieces = [b"", *(bytes([each]) for each in b' \t\r\n"\\<>_:.@^#u\0\x1f\xff'), b" <a:g>"]
    loaded = 0
    for _ in range(150):
        at = random.randrange(len(clean))
        file.write_bytes(clean[:at] + random.choice(pieces) + clean[at + random.randint(0, 2) :])
        try:
            quads = encoded(file)
        except sqlssj.InputError:
            with pytest.raises(SyntaxError):
                list(ox.parse(path=file))
        else:
            assert w3c.same_rows(quads, parsed(file)), file.read_bytes()
            loaded += 1
    assert loaded > 20
