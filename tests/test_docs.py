"""The manual's examples run, its links lead somewhere, and it names every command."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from scripts.write_reference import commands
from sqlssj.cli import app
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    for folder in ("examples", "queries"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in BLOCK.findall(text(page)):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((\S+?)\)", text(page))
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_command_is_on_a_page_of_its_own_subject():
    manual = "".join(text(page) for page in PAGES[2:] if page.name != "reference.md")
    paths = [path for path, _ in commands(typer.main.get_command(app), "")]
    assert len(paths) > 20
    assert [path for path in paths if not re.search(rf"(sqlssj |`){path.strip()}\b", manual)] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in text(PAGES[0])] == []
