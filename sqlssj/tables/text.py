"""Turns the bytes of a file, compressed or not, into text."""

import bz2
import codecs
import errno
import gzip
import io
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import IO, cast

from sqlssj.errors import InputError, ResourceError, UsageError
from sqlssj.tables.formats import DUCKDB_COMPRESSIONS, compression
from sqlssj.tables.table import Workspace

SAMPLE_BYTES = 200_000
_SEARCH_BYTES = 32_000_000  # how far to look for a byte that tells the encoding
# A short sample fits dozens of rare code pages, so only those that spreadsheets write compete.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
              "cp1252", "cp1251", "cp932", "cp949", "gb18030"]  # fmt: skip
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

Tidy = Callable[[Iterable[str]], Iterable[str]]  # rewrites lines


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, decompressed. A failure to read or decode it names the file."""
    try:
        with _open(path) as stream:
            yield stream
    except UnicodeError as error:
        raise InputError(
            f"{path}: the text cannot be decoded ({error}). "
            "Name its encoding, as in --read encoding=cp1252."
        ) from error
    except _DAMAGE as error:
        if getattr(error, "errno", None) in _NO_ROOM:
            raise ResourceError(
                f"No room for a copy of {path}. Free some disk, or set TMPDIR to a larger one."
            ) from error
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error


def sample(path: Path, encoding: str | None) -> tuple[str, str]:
    """The whole lines at the start of a file, and the file's encoding."""
    with open_bytes(path) as stream:
        start = stream.read(SAMPLE_BYTES)
        encoding = encoding or _encoding(start, stream)
        try:
            codec = codecs.lookup("utf-8" if encoding in (None, "ascii") else str(encoding))
            "".encode(codec.name)  # refuses codecs that are not for text, such as hex
        except LookupError:
            raise UsageError(f"{path}: there is no encoding named {encoding!r}.") from None
        text = codec.incrementaldecoder().decode(start).removeprefix("\ufeff")
    if len(start) == SAMPLE_BYTES:
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] or text
    return text, codec.name


def read_text(path: Path) -> str:
    """A small text file, such as a query."""
    with open_bytes(path) as stream:
        content = stream.read()
        return content.decode(_encoding(content, stream) or "utf-8").removeprefix("\ufeff")


def as_utf8(workspace: Workspace, path: Path, encoding: str, tidy: Tidy | None = None) -> Path:
    """The file itself if DuckDB can read it, or else a plain UTF-8 copy.

    With `tidy` it is always a copy, of the lines that `tidy` gives, all ending alike.
    """
    if encoding == "utf-8" and compression(path) in DUCKDB_COMPRESSIONS and tidy is None:
        return path
    copy = workspace.scratch_file(path.stem if compression(path) else path.name)
    with (
        open_bytes(path) as stream,
        io.TextIOWrapper(stream, encoding, newline=None if tidy else "") as text,
        copy.open("w", encoding="utf-8", newline="") as out,
    ):
        if tidy:
            out.writelines(tidy(text))
        else:
            shutil.copyfileobj(text, out)
    return copy


def _encoding(start: bytes, rest: IO[bytes]) -> str | None:
    """Plain ASCII tells nothing, so the sample is the first stretch with another byte."""
    chunks = chain([start], iter(lambda: rest.read(SAMPLE_BYTES), b""))
    searched = islice(chunks, _SEARCH_BYTES // SAMPLE_BYTES)
    telling = start if b"\0" in start else next(filterfalse(bytes.isascii, searched), None)
    if telling is None:
        return "utf-8"
    if telling is not start:
        telling += rest.read(4)  # the end of a character that the chunk cut
    import chardet

    # A lone accented letter also fits the Cyrillic page, whose words are runs of such bytes.
    has_run = re.search(rb"[\xc0-\xff]{3}", telling)
    encodings = [name for name in _ENCODINGS if name != "cp1251" or has_run]
    found = chardet.detect(
        telling, include_encodings=encodings, no_match_encoding="utf-8", max_bytes=len(telling)
    )
    return found["encoding"]


def _open(path: Path) -> IO[bytes]:
    match compression(path):
        case "gzip":
            return cast(IO[bytes], gzip.open(path))
        case "bz2":
            return bz2.open(path)
        case "xz":
            return lzma.open(path)
        case "zstd":
            import pyarrow

            return cast(IO[bytes], pyarrow.input_stream(path, compression="zstd"))
        case "zip":
            with zipfile.ZipFile(path) as archive:
                names = [n for n in archive.namelist() if not n.endswith("/") and "/._" not in n]
                if len(names) != 1:
                    raise InputError(f"{path} holds {len(names)} files, not one. Unpack it first.")
                if archive.getinfo(names[0]).flag_bits & 1:
                    raise InputError(f"{path} needs a password. Unpack it first.")
                return archive.open(names[0])
    return path.open("rb")
