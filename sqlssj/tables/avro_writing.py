"""Writes Avro.

Polars encodes plain columns many times faster than fastavro, but refuses time zones and maps,
and loses the sign byte of decimals. So the schema is ours, Polars sees only the numbers and bytes
beneath the logical types, and fastavro takes what is nested deeper than a list.
"""

import io
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import fastavro
import numpy
import polars
import pyarrow
from fastavro.write import Writer
from pyarrow import types

from sqlssj.errors import UsageError

_BLOCK_VALUES = 200_000  # a reader holds a whole block
_PRIMITIVES = {
    pyarrow.bool_(): "boolean", pyarrow.int32(): "int", pyarrow.int64(): "long",
    pyarrow.float32(): "float", pyarrow.float64(): "double", pyarrow.string(): "string",
    pyarrow.binary(): "bytes", pyarrow.large_string(): "string", pyarrow.large_binary(): "bytes",
}  # fmt: skip


def write_avro(batches: Any, path: Path) -> int:
    schema = _avro_type(pyarrow.struct(batches.schema), count())
    is_flat = all(
        not types.is_nested(kind) or (types.is_list(kind) and kind.value_type in _PRIMITIVES)
        for kind in batches.schema.types
    )
    block_rows = max(_BLOCK_VALUES // len(batches.schema), 1)
    rows = 0
    with path.open("wb") as out:
        writer = Writer(out, schema, codec="snappy")
        for batch in batches:
            rows += len(batch)
            if is_flat:
                frame = polars.DataFrame({f"c{i}": _physical(c) for i, c in enumerate(batch)})
                for part in frame.iter_slices(block_rows):
                    encoded = io.BytesIO()
                    part.write_avro(encoded, name="row")
                    encoded.seek(0)
                    for block in fastavro.block_reader(encoded):
                        writer.write_block(block)
            else:
                for row in batch.to_pylist(maps_as_pydicts="strict"):
                    writer.write(row)
        writer.flush()
    return rows


def _avro_type(kind: Any, records: Iterator[int]) -> Any:
    def nullable(inner: Any) -> list[Any]:
        return ["null", _avro_type(inner, records)]

    if kind in _PRIMITIVES:
        return _PRIMITIVES[kind]
    if types.is_date32(kind):
        return {"type": "int", "logicalType": "date"}
    if types.is_timestamp(kind) and kind.unit == "us":
        return {"type": "long", "logicalType": "local-" * (not kind.tz) + "timestamp-micros"}
    if types.is_decimal128(kind):
        digits = {"precision": kind.precision, "scale": kind.scale}
        return {"type": "bytes", "logicalType": "decimal", **digits}
    if types.is_map(kind) and types.is_string(kind.key_type):
        return {"type": "map", "values": nullable(kind.item_type)}
    if types.is_list(kind):
        return {"type": "array", "items": nullable(kind.value_type)}
    if types.is_struct(kind):
        name = f"row{next(records) or ''}"
        fields = [{"name": field.name, "type": nullable(field.type)} for field in kind]
        return {"type": "record", "name": name, "fields": fields}
    raise UsageError(f"Avro cannot hold a column of type {kind}. Write Parquet.")


def _physical(column: Any) -> polars.Series:
    """The column as Avro stores it: days, microseconds, or a decimal's big-endian bytes."""
    if types.is_date32(column.type):
        column = column.view(pyarrow.int32())
    elif types.is_timestamp(column.type):
        column = column.view(pyarrow.int64())
    elif types.is_decimal128(column.type):
        validity, values = column.buffers()
        size = 8 if column.type.precision <= 18 else 16
        digits = numpy.frombuffer(values, numpy.uint8).reshape(-1, 16)[:, size - 1 :: -1]
        buffers = [validity, pyarrow.py_buffer(digits.tobytes())]
        column = pyarrow.Array.from_buffers(
            pyarrow.binary(size), len(column), buffers, offset=column.offset
        )
    return polars.Series(column)
