"""Reads and writes Avro.

Polars decodes plain columns 25 times faster than fastavro, but panics on maps and refuses
unions, so a file's schema decides which of them reads it.
"""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import fastavro
import polars
import pyarrow
from fastavro.write import Writer

from sqlssj.errors import InputError, UsageError
from sqlssj.tables.frames import scan_spooled
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace

_BATCH_ROWS = 250_000
_PLAIN_CODECS = ("null", "deflate", "snappy")
_PRIMITIVES = {
    "null": pyarrow.string(), "boolean": pyarrow.bool_(), "int": pyarrow.int32(),
    "long": pyarrow.int64(), "float": pyarrow.float32(), "double": pyarrow.float64(),
    "bytes": pyarrow.binary(), "fixed": pyarrow.binary(), "string": pyarrow.string(),
    "enum": pyarrow.string(),
}  # fmt: skip
_LOGICAL = {
    "date": pyarrow.date32(),
    "time-millis": pyarrow.time64("us"),
    "time-micros": pyarrow.time64("us"),
    "timestamp-millis": pyarrow.timestamp("us", "UTC"),
    "timestamp-micros": pyarrow.timestamp("us", "UTC"),
    "local-timestamp-millis": pyarrow.timestamp("us"),
    "local-timestamp-micros": pyarrow.timestamp("us"),
}


def scan_avro(workspace: Workspace, paths: Sequence[Path], options: Input) -> Scan:
    return scan_spooled(workspace, (table for path in paths for table in _tables(path)))


def write_avro(batches: Any, path: Path) -> int:
    """Polars encodes each batch, and its blocks are appended to the one file."""
    rows = 0
    with path.open("wb") as out:
        schema = fastavro.reader(_encoded(batches.schema.empty_table())).writer_schema
        assert schema is not None
        writer = Writer(out, schema, codec="snappy")
        for batch in batches:
            for block in fastavro.block_reader(_encoded(batch)):
                writer.write_block(block)
            rows += len(batch)
        writer.flush()
    return rows


def _encoded(batch: Any) -> io.BytesIO:
    buffer = io.BytesIO()
    try:
        polars.DataFrame(batch).write_avro(buffer, name="row")
    except polars.exceptions.PolarsError as error:
        raise UsageError(f"Avro cannot hold these columns ({error}). Write Parquet.") from error
    buffer.seek(0)
    return buffer


def _tables(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            records = fastavro.reader(file)
            schema: Any = fastavro.parse_schema(records.writer_schema or {}, expand=True)
            fields = {field["name"]: field["type"] for field in schema["fields"]}
            if records.codec in _PLAIN_CODECS and all(map(_is_plain, fields.values())):
                yield polars.read_avro(path).to_arrow()
                return
            row = _arrow_type(schema)
            yield pyarrow.schema(row).empty_table()
            while batch := [_fitted(each, row) for each in islice(records, _BATCH_ROWS)]:
                yield pyarrow.Table.from_pylist(batch, pyarrow.schema(row))
    except (ValueError, EOFError, LookupError, TypeError, polars.exceptions.PolarsError) as error:
        raise InputError(f"{path} is not a readable Avro table: {error}") from error


def _branches(schema: Any) -> list[Any]:
    return [each for each in schema if each != "null"] if isinstance(schema, list) else [schema]


def _is_plain(schema: Any) -> bool:
    match _branches(schema):
        case [str(name)]:
            return name != "null" and name in _PRIMITIVES
        case [{"logicalType": name}]:
            return name in _LOGICAL
    return False


def _arrow_type(schema: Any) -> Any:
    match _branches(schema):
        case [{"logicalType": "decimal", "precision": precision} as decimal]:
            return pyarrow.decimal128(precision, decimal.get("scale", 0))
        case [{"logicalType": name}] if name in _LOGICAL:
            return _LOGICAL[name]
        case [{"type": "record", "fields": fields}]:
            return pyarrow.struct({field["name"]: _arrow_type(field["type"]) for field in fields})
        case [{"type": "array", "items": items}]:
            return pyarrow.list_(_arrow_type(items))
        case [{"type": "map", "values": values}]:
            return pyarrow.map_(pyarrow.string(), _arrow_type(values))
        case [{"type": name}] | [name] if name in _PRIMITIVES:
            return _PRIMITIVES[name]
    return pyarrow.string()  # a union of several types, or a type that contains itself


def _fitted(value: Any, kind: Any) -> Any:
    """The value, with what `_arrow_type` holds as text turned into text."""
    if value is None:
        return None
    if pyarrow.types.is_struct(kind):
        return {field.name: _fitted(value[field.name], field.type) for field in kind}
    if pyarrow.types.is_map(kind):
        return [(key, _fitted(item, kind.item_type)) for key, item in value.items()]
    if pyarrow.types.is_list(kind):
        return [_fitted(item, kind.value_type) for item in value]
    return str(value) if pyarrow.types.is_string(kind) else value
