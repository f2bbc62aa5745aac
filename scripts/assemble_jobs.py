"""Assembles the whole jobs in `queries/*/` from their step files, since SQL has no include.

Each folder's `jobs.toml` maps a job to its parts. With `--check`, a stale job is a failure.
"""

import sys
import tomllib
from pathlib import Path

from sqlssj.engine.database import SESSION, WORKSPACE

QUERIES = Path(__file__).parents[1] / "queries"
NOTICE = "-- `make jobs` assembles this file from the parts that jobs.toml lists. Edit those.\n"


def jobs() -> dict[Path, str]:
    texts = {}
    for recipe in sorted(QUERIES.glob("*/jobs.toml")):
        for name, job in tomllib.loads(recipe.read_text(encoding="utf-8")).items():
            about = "".join(f"-- {line}".rstrip() + "\n" for line in job["about"].splitlines())
            parts = [(recipe.parent / part).read_text(encoding="utf-8") for part in job["parts"]]
            opening = f"{about}--\n{NOTICE}\n{SESSION}\n{WORKSPACE}\n"
            texts[recipe.with_name(f"{name}.sql")] = "\n".join([opening, *parts])
    return texts


if __name__ == "__main__":
    stale = {
        path: text
        for path, text in jobs().items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    }
    if stale and "--check" in sys.argv:
        sys.exit(f"Out of date, run `make jobs`: {', '.join(path.name for path in stale)}")
    for path, text in stale.items():
        path.write_text(text, encoding="utf-8")
