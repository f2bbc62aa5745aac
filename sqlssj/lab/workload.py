"""The queries of a benchmark."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlssj.engine.step_files import source_path
from sqlssj.errors import InputError, SqlssjError, UsageError
from sqlssj.lab.answers import Fixed, fixed_part
from sqlssj.sparql.translate import parse
from sqlssj.tables.text import read_text

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
_EXTENSIONS = (".rq", ".sparql")


@dataclass(frozen=True)
class NamedQuery:
    name: str
    text: str
    base: str
    fixed: Fixed


def as_list(paths: Paths) -> list[str | os.PathLike[str]]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def read_workload(places: Paths | None) -> dict[str, NamedQuery]:
    """The queries in these folders and files, named after their files; by default, our own."""
    queries: dict[str, NamedQuery] = {}
    for place in as_list(places or source_path("rdf/workload")):
        for file in _files(Path(place).expanduser()):
            if file.stem.lower() in map(str.lower, queries):
                raise UsageError(f"Two queries are named {file.stem!r}. Rename {file}.")
            text, base = read_text(file), file.absolute().as_uri()
            try:
                parsed = parse(text, base)
            except SqlssjError as error:
                raise UsageError(f"{file}: {error}") from error
            queries[file.stem] = NamedQuery(file.stem, text, base, fixed_part(parsed))
    return queries


def _files(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    files = [
        each
        for each in place.iterdir()
        if each.suffix.lower() in _EXTENSIONS and not each.name.startswith(".")
    ]
    if not files:
        raise InputError(f"{place} holds no queries. Their names must end in .rq or .sparql.")
    # Padding the numbers puts q2 before q10.
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))
