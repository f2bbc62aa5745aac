"""Reads and writes ORC through Arrow."""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zoneinfo import ZoneInfo

import pyarrow
import pyarrow.dataset
import pyarrow.orc

from sqlssj.errors import InputError
from sqlssj.tables.frames import scan_arrow, scan_spooled
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace

_BATCH_ROWS = 100_000
_STRIPE_BYTES = 16 * 2**20  # a stripe is decoded whole, by one thread
_NANOSECOND_YEARS = range(1678, 2262)


def scan_orc(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    schemas = [_schema(path) for path in paths]
    try:
        if any(map(_has_distant_timestamp, paths, schemas)):
            pairs = zip(paths, schemas, strict=True)
            return scan_spooled(workspace, (table for each in pairs for table in _by_row(*each)))
    except (OverflowError, ValueError) as error:
        raise InputError(f"{paths[0]} has a timestamp past the year 9999: {error}") from error
    try:
        # Left to itself, a dataset keeps only the columns of its first file.
        schema = pyarrow.unify_schemas(schemas, promote_options="permissive")
    except pyarrow.ArrowException as error:
        raise InputError(f"The files beside {paths[0]} disagree on a type: {error}") from error
    return scan_arrow(workspace, pyarrow.dataset.dataset(list(paths), schema, format="orc"))


class _Buffer(io.BytesIO):
    """Stands between Arrow and the disk: its ORC writer aborts the process if a write fails."""

    def drain(self, out: IO[bytes]) -> None:
        out.write(self.getvalue())
        self.seek(0)
        self.truncate()

    def close(self) -> None:
        """The writer closes it before its last bytes are drained."""


def write_orc(batches: Any, path: Path) -> int:
    rows, buffer = 0, _Buffer()
    with path.open("wb") as out:
        with pyarrow.orc.ORCWriter(buffer, compression="zstd", stripe_size=_STRIPE_BYTES) as writer:
            writer.write(batches.schema.empty_table())
            for batch in batches:
                writer.write(pyarrow.table(batch))
                buffer.drain(out)
                rows += len(batch)
        buffer.drain(out)
    return rows


def _schema(path: Path) -> Any:
    try:
        return pyarrow.orc.ORCFile(path).schema
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable ORC file: {error}") from error


def _has_distant_timestamp(path: Path, schema: Any) -> bool:
    """Arrow decodes ORC timestamps as nanoseconds, which cannot hold 9999-12-31."""
    names = [field.name for field in schema if pyarrow.types.is_timestamp(field.type)]
    if not names:
        return False
    import pyorc

    with path.open("rb") as file:
        reader = pyorc.Reader(file, timezone=ZoneInfo("UTC"))
        ranges = [reader[reader.schema.fields[name].column_id].statistics for name in names]
    ends = [each[end] for each in ranges for end in ("minimum", "maximum") if each.get(end)]
    return any(end.year not in _NANOSECOND_YEARS for end in ends)


def _by_row(path: Path, schema: Any) -> Iterator[Any]:
    import pyorc

    in_microseconds = pyarrow.schema(
        field.with_type(pyarrow.timestamp("us", field.type.tz))
        if pyarrow.types.is_timestamp(field.type)
        else field
        for field in schema
    )
    yield in_microseconds.empty_table()
    with path.open("rb") as file:
        rows = pyorc.Reader(file, timezone=ZoneInfo("UTC"), struct_repr=pyorc.StructRepr.DICT)
        while batch := list(islice(rows, _BATCH_ROWS)):
            yield pyarrow.Table.from_pylist(batch, in_microseconds)
