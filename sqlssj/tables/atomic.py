"""Writes a file aside and renames it, so that a failure leaves the old one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlssj.errors import ResourceError, UsageError


def check_destination(path: str | os.PathLike[str]) -> Path:
    """The file that a write to `path` would replace, if it can be written at all."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise UsageError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise UsageError(f"Cannot write {path}: it is not a regular file.")
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives a path of the same name to write, which becomes `path` if the body succeeds."""
    target = check_destination(path)
    try:
        with tempfile.TemporaryDirectory(prefix=".sqlssj-", dir=target.parent) as aside:
            draft = Path(aside, Path(path).name)
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise ResourceError(f"Cannot write {path}: {error.strerror or error}.") from error
