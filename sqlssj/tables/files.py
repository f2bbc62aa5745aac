"""Finds the files that a path, glob or folder stands for."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from sqlssj.errors import InputError
from sqlssj.quoting import literal

STDIN = Path("/dev/stdin")
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

Partition = tuple[tuple[str, str | None], ...]  # from `key=value` folders


@dataclass(frozen=True)
class File:
    path: Path
    partition: Partition = ()
    copied: bool = False  # it stands in the scratch folder, for a pipe or a compressed file


def find_files(name: str | os.PathLike[str]) -> list[File]:
    """The data files of `name`, in the order of their paths."""
    if not os.fspath(name):
        raise InputError("The path of a table is empty.")
    try:
        return _find_files(name)
    except OSError as error:
        raise InputError(f"{error.filename or name}: {error.strerror}.") from error


def _find_files(name: str | os.PathLike[str]) -> list[File]:
    path = STDIN if name == "-" else Path(name).expanduser()
    if "://" in os.fspath(name):
        raise InputError(f"{name}: only local files are read. Download it first.")
    if path.is_dir():
        root, paths = path, list(_data_files(path))
        if any((path / log).is_dir() for log in ("_delta_log", ".hoodie")):
            raise InputError(
                f"{name} is a Delta or Hudi table, whose files include deleted rows. "
                "Export it as Parquet."
            )
    elif path.exists():
        return [File(path.absolute())]
    else:
        root = next(parent for parent in path.parents if parent.is_dir())
        pattern = str(path.relative_to(root))
        matches = (root / m for m in glob.glob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
        visible = [each for each in matches if not any(map(_hidden, each.relative_to(root).parts))]
        paths = [file for each in visible for file in _data_files(each)]
    if not paths:
        raise InputError(f"{name}: {'no data files here' if path.is_dir() else 'no such file'}.")
    return [File(each.absolute(), _partition(each, root)) for each in sorted(set(paths))]


def sql_paths(paths: Sequence[Path]) -> str:
    """A list of files for DuckDB's readers, which would take `[` and `*` in a name as a glob."""
    return literal([glob.escape(str(path)) for path in paths])


def _data_files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir():
        for child in path.iterdir():
            if not _hidden(child.name):
                yield from _data_files(child)


def _hidden(name: str) -> bool:
    """Spark's and Hive's rule: `_SUCCESS`, `_temporary` and `.crc` files are not data.

    Nor is the `~$` file that Excel keeps beside an open workbook.
    """
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _partition(path: Path, root: Path) -> Partition:
    pairs = (part.split("=", 1) for part in path.relative_to(root).parts[:-1] if "=" in part[1:])
    return tuple((unquote(k), None if v == HIVE_NULL else unquote(v)) for k, v in pairs)
