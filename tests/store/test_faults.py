"""Whatever happens to a load, the earlier store stays whole; a damaged one is refused."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import sqlssj

# Stops once the first file of the new version is written.
PAUSED_LOAD = """
import sys, sqlssj, sqlssj.store.writing as writing
write = writing.write_file
def pausing(*arguments):
    write(*arguments)
    writing.write_file = write
    print("writing", flush=True)
    sys.stdin.readline()
writing.write_file = pausing
sqlssj.load_rdf(sys.argv[1], sys.argv[2], replace=True)
"""


def objects(store):
    return sorted(store.query("SELECT ?o { ?s ?p ?o }").pl()["o"])


@pytest.fixture
def path(tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.nt").write_text(f'<a:s> <a:p> "{name}" .\n')
    sqlssj.load_rdf(tmp_path / "old.nt", tmp_path / "store").close()
    return tmp_path / "store"


@pytest.fixture
def writer(path):
    command = [sys.executable, "-c", PAUSED_LOAD, path.with_name("new.nt"), path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"writing\n"
        yield process


def test_a_killed_load_leaves_the_store_whole_and_the_next_cleans_up(path, writer):
    writer.kill()
    writer.wait()
    assert objects(sqlssj.open_store(path)) == ["old"]
    assert objects(sqlssj.load_rdf(path.with_name("new.nt"), path, add=True)) == ["new", "old"]
    assert len(list(path.glob("data-*"))) == 1


def test_a_second_writer_is_refused_and_a_reader_sees_whole_versions(path, writer):
    reader = sqlssj.open_store(path)
    with pytest.raises(sqlssj.ResourceError, match="Another process is writing"):
        sqlssj.load_rdf(path.with_name("old.nt"), path, add=True)
    assert objects(reader) == objects(reader) == ["old"]
    writer.communicate(b"\n")
    assert objects(reader) == ["new"]


def test_a_result_that_outlives_its_version_says_so(path):
    result = sqlssj.open_store(path).query("SELECT * { ?s ?p ?o }")
    sqlssj.load_rdf(path.with_name("new.nt"), path, replace=True)
    with pytest.raises(sqlssj.InputError, match="changed while"):
        result.pl()


def test_a_full_disk_leaves_the_store_whole(path):
    big = path.with_name("big.nt")
    big.write_text("".join(f'<a:s> <a:p> "{n**5}" .\n' for n in range(20_000)))
    limited = "from resource import *; setrlimit(RLIMIT_FSIZE, (20_000, 20_000))\n"
    limited += "from sqlssj.cli import main; main()"
    command = [sys.executable, "-B", "-c", limited, "rdf", "load", big, "--store", path, "--add"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Free some disk" in done.stderr) == (2, True)
    assert objects(sqlssj.open_store(path)) == ["old"]


def test_a_store_is_changed_only_when_asked(path):
    with pytest.raises(sqlssj.UsageError, match="--add or --replace"):
        sqlssj.load_rdf(path.with_name("new.nt"), path)
    with pytest.raises(sqlssj.UsageError, match="--replace"):
        sqlssj.open_store(path).convert(path, schema="pt")
    with pytest.raises(sqlssj.UsageError, match="no RDF files"):
        sqlssj.load_rdf([], path, replace=True)
    assert objects(sqlssj.open_store(path).convert(path, schema="pt", replace=True)) == ["old"]


def test_a_folder_that_is_no_store_is_never_overwritten(path):
    with pytest.raises(sqlssj.UsageError, match="holds no RDF store"):
        sqlssj.load_rdf(path.with_name("new.nt"), path.parent, replace=True)
    assert objects(sqlssj.open_store(path)) == ["old"]


@pytest.mark.parametrize("pattern", ["sqlssj.json", "data-*/terms/*", "data-*/all_triples/*"])
def test_a_truncated_store_is_refused(pattern, path):
    [file] = path.glob(pattern)
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(sqlssj.InputError, match="is damaged"):
        sqlssj.open_store(path)


@pytest.mark.parametrize("format", ["parquet", "orc", "avro", "csv"])
@pytest.mark.parametrize("pattern", ["data-*/terms/*", "data-*/all_triples/*"])
def test_an_overwritten_file_gives_our_error(format, pattern, path):
    store = sqlssj.open_store(path).convert(path, format=format, replace=True)
    [file] = path.glob(pattern)
    file.write_bytes(b"x\n" * (file.stat().st_size // 2) + b"x" * (file.stat().st_size % 2))
    with pytest.raises(sqlssj.InputError):
        objects(store)


@pytest.mark.parametrize(
    ("change", "message"), [({"version": 2}, "version 2.*Upgrade"), ({"facts": {}}, "is damaged")]
)
def test_a_manifest_that_is_not_understood_is_refused(change, message, path):
    manifest = path / "sqlssj.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(sqlssj.InputError, match=message):
        sqlssj.open_store(path)
    with pytest.raises(sqlssj.InputError, match=message):
        sqlssj.load_rdf(path.with_name("new.nt"), path, add=True)


def test_a_catalog_cannot_carry_sql(path):
    manifest = path / "sqlssj.json"
    manifest.write_text(manifest.read_text().replace('"name": "all_', '"name": "x; SELECT 1; --'))
    with pytest.raises(sqlssj.InputError, match="is damaged"):
        sqlssj.open_store(path)


def test_threads_share_a_store(path):
    store = sqlssj.open_store(path)

    def ask(n):
        text = f'SELECT ?o (STRLEN(SHA512(?o)) + {n} AS ?n) {{ ?s ?p ?o FILTER(?o != "{n}") }}'
        return store.query(text).pl().rows()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(ask, range(60))) == [[("old", 128 + n)] for n in range(60)]
