import json
import subprocess
import sys
import threading

import pytest

from sqlssj import InputError, ResourceError, UsageError
from sqlssj.tables.folders import MANIFEST, FolderFormat

FORMAT = FolderFormat("test store", 2)
KILLED_WRITER = """
import os, sys
from sqlssj.tables.folders import FolderFormat
with FolderFormat("test store", 2).writing(sys.argv[1], True) as draft:
    (draft.data / "rows").write_text("half")
    os.kill(os.getpid(), 9)
"""


def write(folder, text, replace=True):
    with FORMAT.writing(folder, replace) as draft:
        (draft.data / "rows").write_text(text)
        draft.facts["text"] = text


def stored(folder):
    return (FORMAT.open(folder).data / "rows").read_text()


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "store", "old")
    return tmp_path / "store"


def test_replacing_must_be_asked_for_and_frees_the_old_files(folder):
    with pytest.raises(UsageError, match="--replace"):
        write(folder, "new", replace=False)
    write(folder, "new")
    assert stored(folder) == "new"
    assert len(list(folder.glob("data-*"))) == 1


def test_a_folder_of_other_files_is_never_replaced(save):
    path = save("mine", "folder/notes.txt")
    with pytest.raises(UsageError, match="not empty"):
        write(path.parent, "new")
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_write_changes_nothing(folder, tmp_path):
    for target in (folder, tmp_path / "new"):
        with pytest.raises(TypeError):
            write(target, None)
    assert stored(folder) == "old"
    assert list(tmp_path.iterdir()) == [folder]


def test_a_killed_write_changes_nothing_and_is_cleared_by_the_next(folder, tmp_path):
    for target in (folder, tmp_path / "new"):
        assert subprocess.call([sys.executable, "-c", KILLED_WRITER, target]) == -9
    assert stored(folder) == "old"
    write(tmp_path / "new", "new", replace=False)
    assert len(list(tmp_path.glob("new/data-*"))) == 1


def test_a_second_writer_is_turned_away(folder):
    with FORMAT.writing(folder, replace=True) as draft:
        (draft.data / "rows").write_text("first")
        with pytest.raises(ResourceError, match="Another process"):
            write(folder, "second")
        assert stored(folder) == "old"
    assert stored(folder) == "first"


def test_opening_during_writes_never_fails(folder):
    writer = threading.Thread(target=lambda: [write(folder, f"new {n}") for n in range(20)])
    writer.start()
    seen = set()
    while writer.is_alive():
        seen.add(FORMAT.open(folder).facts["text"])
    assert seen <= {"old", *(f"new {n}" for n in range(20))}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 3}, "version 3 .* Upgrade"), ({"version": 1}, "Build it again"),
     ({"version": "x"}, "damaged"), ({"files": None}, "damaged"), ({"format": "x"}, "holds no"),
     ({"files": {"rows": 99}}, "rows is missing or cut")],
)  # fmt: skip
def test_other_versions_and_damage_are_named(folder, change, message):
    manifest = folder / MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        FORMAT.open(folder)


def test_a_folder_with_a_cut_manifest_can_be_built_again(folder):
    (folder / MANIFEST).write_text('{"format": "te')
    with pytest.raises(InputError, match="damaged"):
        FORMAT.open(folder)
    write(folder, "new")
    assert stored(folder) == "new"
