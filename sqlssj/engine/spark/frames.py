"""Turns blocks into the rows of a Spark DataFrame."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import pyarrow
from pyarrow import types

from sqlssj.engine.cluster.stages import Columns, declared, padded
from sqlssj.engine.database import Database
from sqlssj.engine.spark.blocks import chunks, insert, unpack

_SIGNED = {8: pyarrow.int16(), 16: pyarrow.int32(), 32: pyarrow.int64()}


@dataclass(frozen=True)
class Unpacking:
    """Rows pass through DuckDB, which knows the plain Arrow form of each of its types."""

    columns: Columns

    @property
    def schema(self) -> pyarrow.Schema:
        with closing(Database(threads=1)) as database:
            fields = database.con.sql(f"SELECT {padded(self.columns)}").to_arrow_table().schema
        return pyarrow.schema(each.with_type(_for_spark(each.type)) for each in fields)

    def __call__(self, batches: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        schema = self.schema
        blocks = (block.as_buffer() for batch in batches for block in batch["rows"])
        with closing(Database(threads=1)) as database:
            for rows in chunks(map(unpack, blocks)):
                database.con.execute(f"CREATE OR REPLACE TABLE chunk ({declared(self.columns)})")
                insert(database.con, "chunk", rows)
                yield from database.con.sql("FROM chunk").to_arrow_table().cast(schema).to_batches()


def _for_spark(kind: pyarrow.DataType) -> pyarrow.DataType:
    """Spark has no unsigned integers, no enumerations, and one unit of time."""
    if types.is_unsigned_integer(kind):
        return _SIGNED.get(kind.bit_width, pyarrow.decimal128(20, 0))
    if types.is_dictionary(kind) or types.is_time(kind):
        return pyarrow.string()
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    if types.is_list(kind) or types.is_fixed_size_list(kind):
        return pyarrow.list_(_for_spark(kind.value_type))
    if types.is_struct(kind):
        return pyarrow.struct([each.with_type(_for_spark(each.type)) for each in kind])
    return kind
