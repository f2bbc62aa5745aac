"""Reads Avro.

Polars decodes plain columns 25 times faster than fastavro, but panics on maps and refuses
unions, so a file's schema decides which of them decodes it.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import fastavro
import polars
import pyarrow
from fastavro.write import Writer

from sqlssj.errors import InputError
from sqlssj.tables.frames import scan_spooled
from sqlssj.tables.inputs import Input
from sqlssj.tables.table import Scan, Workspace

_BATCH_VALUES = 1_000_000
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


def _tables(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            blocks = fastavro.block_reader(file)
            schema: Any = fastavro.parse_schema(blocks.writer_schema or {}, expand=True)
            row = _arrow_type(schema)
            is_plain = all(_is_plain(field["type"]) for field in schema["fields"])
            yield pyarrow.schema(row).empty_table()
            for batch in _batches(blocks, _BATCH_VALUES // len(row)):
                if is_plain:
                    yield _decoded(batch, schema).cast(pyarrow.schema(row))
                else:
                    records = [_fitted(record, row) for block in batch for record in block]
                    yield pyarrow.Table.from_pylist(records, pyarrow.schema(row))
    # On damage each codec and decoder raises a kind of its own, and Polars panics.
    except (Exception, polars.exceptions.PanicException) as error:
        raise InputError(f"{path} is not a readable Avro table: {error}") from error


def _batches(blocks: Iterable[Any], rows: int) -> Iterator[list[Any]]:
    batch, size = [], 0
    for block in blocks:
        batch.append(block)
        size += block.num_records
        if size >= rows:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _decoded(blocks: Sequence[Any], schema: Any) -> Any:
    """Polars reads only whole files, so the blocks become one in memory."""
    file = io.BytesIO()
    fields = [{"name": field["name"], "type": field["type"]} for field in schema["fields"]]
    writer = Writer(file, {"type": "record", "name": "row", "fields": fields})
    for block in blocks:
        writer.write_block(block)
    file.seek(0)
    return polars.read_avro(file).to_arrow()


def _branches(schema: Any) -> list[Any]:
    return [each for each in schema if each != "null"] if isinstance(schema, list) else [schema]


def _is_plain(schema: Any) -> bool:
    match _branches(schema):
        case [str(name)]:
            return name != "null" and name in _PRIMITIVES
        case [{"logicalType": name, "type": beneath}]:
            return name in _LOGICAL or (name, beneath) == ("decimal", "bytes")
        case [{"type": "array", "items": items}]:
            return all(isinstance(each, str) for each in _branches(items)) and _is_plain(items)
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
