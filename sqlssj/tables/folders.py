"""Versioned folders, in which sqlssj keeps what it prepared.

    DIR/sqlssj.json    the format, its version, and the name and size of every data file
    DIR/data-xxxx/     the files; each write makes a new such folder

A write takes effect by replacing `sqlssj.json`, so a reader sees all of it or none.
"""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlssj.errors import InputError, ResourceError, UsageError
from sqlssj.tables.atomic import replacing

MANIFEST = "sqlssj.json"
_LOCK = ".sqlssj.lock"
_DATA = "data-" + "[0-9a-f]" * 16


@dataclass
class Contents:
    data: Path  # the folder of the data files
    facts: dict[str, Any] = field(default_factory=dict)  # the format's own JSON


@dataclass(frozen=True)
class FolderFormat:
    name: str  # such as "RDF store"
    version: int

    def holds(self, path: object) -> bool:
        """Whether `path` is a folder of this format, in any version."""
        if not isinstance(path, str | os.PathLike) or not Path(path, MANIFEST).is_file():
            return False
        return bool(_manifest(Path(path))["format"] == self.name)

    def open(self, path: str | os.PathLike[str]) -> Contents:
        if not self.holds(path):
            problem = f"it holds no {self.name}" if Path(path).exists() else "no such folder"
            raise InputError(f"{path}: {problem}.")
        manifest = _manifest(Path(path))
        if manifest["version"] != self.version:
            fix = "Upgrade sqlssj" if manifest["version"] > self.version else "Build it again"
            raise InputError(
                f"{path} is in version {manifest['version']} of the {self.name} format, and this "
                f"release reads version {self.version}. {fix}."
            )
        match manifest:
            case {"data": str(name), "files": dict(sizes), "facts": dict(facts)}:
                data = Path(path, name).absolute()
            case _:
                raise InputError(f"{path} is damaged: {MANIFEST} is incomplete. Build it again.")
        for name, size in sizes.items():
            if _size(data / name) != size:
                if _manifest(Path(path)) != manifest:  # a writer has just replaced it
                    return self.open(path)
                raise InputError(f"{path} is damaged: {name} is missing or cut. Build it again.")
        return Contents(data, facts)

    @contextmanager
    def writing(self, path: str | os.PathLike[str], replace: bool) -> Iterator[Contents]:
        """Gives empty contents to fill. Until the body ends, `open` gives the earlier ones."""
        import filelock

        folder = Path(path).absolute()
        self._check_free(folder, replace)
        try:
            created = not folder.exists()
            folder.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(folder / _LOCK, timeout=0):
                self._check_free(folder, replace)
                draft = Contents(folder / f"data-{secrets.token_hex(8)}")
                try:
                    draft.data.mkdir()
                    yield draft
                    self._publish(folder, draft)
                finally:
                    _sweep(folder, created)
        except filelock.Timeout:
            raise ResourceError(f"Another process is writing {path}. Wait for it.") from None
        except OSError as error:
            raise ResourceError(f"Cannot write {path}: {error.strerror or error}.") from error

    def _check_free(self, folder: Path, replace: bool) -> None:
        if _is_damaged(folder) or self.holds(folder):
            if not replace:
                raise UsageError(f"{folder} holds an earlier {self.name}. Add --replace.")
        elif folder.is_file() or not all(map(_is_leftover, folder.glob("*"))):
            raise UsageError(
                f"{folder} is not empty and holds no {self.name}. Pick another folder."
            )

    def _publish(self, folder: Path, draft: Contents) -> None:
        sizes = {}
        for file in sorted(each for each in draft.data.rglob("*") if each.is_file()):
            with file.open("rb") as written:
                os.fsync(written.fileno())
            sizes[file.relative_to(draft.data).as_posix()] = file.stat().st_size
        manifest = {"format": self.name, "version": self.version, "data": draft.data.name,
                    "files": sizes, "facts": draft.facts}  # fmt: skip
        with replacing(folder / MANIFEST) as aside:
            aside.write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        if "format" in manifest and isinstance(manifest.get("version"), int):
            return manifest
    except (ValueError, AttributeError, TypeError, OSError):
        pass
    raise InputError(f"{folder} is damaged: {MANIFEST} cannot be read. Build it again.")


def _size(file: Path) -> int | None:
    try:
        return file.stat().st_size
    except OSError:
        return None


def _is_damaged(folder: Path) -> bool:
    """Whether it is one of ours whose manifest cannot be read."""
    try:
        _manifest(folder)
    except InputError:
        return (folder / MANIFEST).is_file()
    return False


def _is_leftover(path: Path) -> bool:
    """What a killed first write leaves behind."""
    return path.name.startswith(".sqlssj") or path.match(_DATA)


def _sweep(folder: Path, created: bool) -> None:
    """Removes every data folder but the current one, and a new folder that came to nothing."""
    if _is_damaged(folder):
        return
    current = _manifest(folder).get("data") if (folder / MANIFEST).exists() else None
    for data in folder.glob(_DATA):
        if data.name != current:
            shutil.rmtree(data, ignore_errors=True)
    if created and current is None:
        shutil.rmtree(folder, ignore_errors=True)
