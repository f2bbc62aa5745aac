"""Writes test data of any size."""

import gzip
import os
from collections.abc import Iterator
from pathlib import Path

from sqlssj.errors import UsageError
from sqlssj.lab.bibliography import Bibliography
from sqlssj.lab.names import parsed_size
from sqlssj.tables.atomic import replacing

MOST_TRIPLES = 10**11


def generate_rdf(output: str | os.PathLike[str], *, triples: int | str, seed: int = 0) -> Path:
    """Writes exactly `triples` triples, such as 50000 or "50k", to a `.nt` or `.nt.gz` file.

    The data is an invented bibliography in SP2Bench's vocabulary, but not that of its generator.
    With one seed, a smaller file is the start of a larger one.
    """
    name = Path(output).name.lower()
    if not name.endswith((".nt", ".nt.gz")):
        raise UsageError(f"Cannot write {output}: end its name in .nt or .nt.gz.")
    with (
        replacing(output) as draft,
        draft.open("wb") as file,
        # Without a name and a time in its header, the same data gives the same bytes.
        gzip.GzipFile("", "wb", 1, file, mtime=0) if name.endswith(".gz") else file as out,
    ):
        out.writelines(chunks(triples, seed))
    return Path(output)


def chunks(triples: int | str, seed: int) -> Iterator[bytes]:
    """The N-Triples document, a few hundred lines at a time."""
    wanted = parsed_size(str(triples))
    if wanted is None or not 1 <= wanted <= MOST_TRIPLES:
        raise UsageError(
            f"--triples takes a whole number from 1 to 100B, such as 50000, 50k or 1.5M, "
            f"not {triples!r}."
        )
    for lines in Bibliography(seed).batches():
        yield "".join(lines[:wanted]).encode()
        wanted -= len(lines)
        if wanted <= 0:
            return
