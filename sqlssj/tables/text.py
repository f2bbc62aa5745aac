"""Turns the bytes of a file, compressed or not, into text."""

import bz2
import codecs
import gzip
import io
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from sqlssj.errors import InputError, UsageError
from sqlssj.tables.formats import DUCKDB_COMPRESSIONS, compression
from sqlssj.tables.table import Workspace

SAMPLE_BYTES = 200_000
# A short sample fits dozens of rare code pages, so only those that spreadsheets write compete.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
              "cp1252", "cp1251", "cp932", "cp949", "gb18030"]  # fmt: skip
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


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
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error


def sample(path: Path, encoding: str | None) -> tuple[str, str]:
    """The whole lines at the start of a file, and the file's encoding."""
    import chardet

    with open_bytes(path) as stream:
        start = stream.read(SAMPLE_BYTES)
        encoding = encoding or chardet.detect(start, include_encodings=_ENCODINGS,
                                              no_match_encoding="utf-8")["encoding"]  # fmt: skip
        try:
            codec = codecs.lookup("utf-8" if encoding in (None, "ascii") else str(encoding))
        except LookupError:
            raise UsageError(f"{path}: there is no encoding named {encoding!r}.") from None
        text = codec.incrementaldecoder().decode(start).removeprefix("\ufeff")
    if len(start) == SAMPLE_BYTES:
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] or text
    return text, codec.name


def read_text(path: Path) -> str:
    """A small text file, such as a query."""
    _, encoding = sample(path, None)
    with open_bytes(path) as stream:
        return stream.read().decode(encoding).removeprefix("\ufeff")


def as_utf8(workspace: Workspace, path: Path, encoding: str, lines: Iterable[str] = ()) -> Path:
    """The file itself if DuckDB can read it, or else a plain UTF-8 copy.

    DuckDB wants all rows to end alike; `lines` is a sample of the lines that end one.
    """
    mixed = len({line[len(line.rstrip("\r\n")) :] for line in lines} - {""}) > 1
    if encoding == "utf-8" and compression(path) in DUCKDB_COMPRESSIONS and not mixed:
        return path
    copy = workspace.scratch_file(path.stem if compression(path) else path.name)
    with (
        open_bytes(path) as stream,
        io.TextIOWrapper(stream, encoding, newline=None if mixed else "") as text,
        copy.open("w", encoding="utf-8", newline="") as out,
    ):
        shutil.copyfileobj(text, out)
    return copy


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
                return archive.open(names[0])
    return path.open("rb")
