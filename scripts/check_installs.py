"""Installs the project as a wheel and from a git URL, and runs each install from another folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
# One command for each folder of SQL that an install must carry.
COMMANDS = [
    ["join", EXAMPLES / "people.csv", "--on", "name", "--threshold", "0.5"],
    ["diff", EXAMPLES / "people.csv", EXAMPLES / "people.csv"],
    ["rdf", "generate", "--triples", "500", "-o", "made.nt"],
    ["rdf", "query", "made.nt", "SELECT (UCASE(STR(?s)) AS ?u) { ?s ?p ?o } LIMIT 1"],
    ["graph", "walk", EXAMPLES / "graph" / "friends.csv", "--steps", "3"],
]


def run(*command: object, cwd: Path) -> None:
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([*map(str, command)], cwd=cwd, env=clean, stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
        run(sys.executable, "-m", "venv", "venv", cwd=folder)
        pip = [folder / "venv/bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
        for source in (*folder.glob("*.whl"), f"git+{ROOT.as_uri()}"):
            run(*pip, "install", "-c", ROOT / "constraints.txt", source, cwd=folder)
            for command in COMMANDS:
                run(folder / "venv/bin/sqlssj", *command, cwd=folder)
            run(*pip, "uninstall", "--yes", "sqlssj", cwd=folder)
            print(f"Installed and ran {source}")
