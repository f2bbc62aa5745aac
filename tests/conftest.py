import csv
import io
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from sqlssj.cli import main
from tests.splitting import SplittingRunner

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The outside test data. CI must have it; elsewhere its tests skip."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is absent")
    return SHARED


@pytest.fixture(params=["local", "split"])
def engine(request):
    """Runs a test locally, and again with every step's inputs split by its needs."""
    return "local" if request.param == "local" else SplittingRunner()


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out)))


@pytest.fixture
def cli(capfd):
    """Runs `sqlssj ARGUMENT...` in this process."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture
def shell(tmp_path):
    """Runs a script (text, or a file's path) in the stock `duckdb` shell, which prints CSV."""

    def run(script, before=""):
        if isinstance(script, str):
            text, script = script, tmp_path / "script.sql"
            script.write_text(text, encoding="utf-8")
        duckdb = Path(sys.executable).with_name("duckdb")
        command = [duckdb, "-csv", "-nullvalue", "", "-cmd", before, "-f", script]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run
