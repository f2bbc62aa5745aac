"""All that is asked of Spark: to keep blocks, to route them, and to run and retry tasks."""

import json
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from threading import Thread
from typing import Any

import pyarrow
from py4j.protocol import Py4JError
from pyspark import Accumulator, AccumulatorParam, StorageLevel, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from sqlssj import errors
from sqlssj.engine.cluster.routing import BROADCAST_BYTES
from sqlssj.engine.cluster.stages import Broadcast, Columns, Feed, Shuffle
from sqlssj.engine.failures import translated
from sqlssj.engine.spark.blocks import BLOCK_BYTES, Block, Report, pack
from sqlssj.engine.spark.frames import Unpacking
from sqlssj.engine.spark.session import cause
from sqlssj.engine.spark.task import Task

_BLOCKS = pyarrow.schema({"bucket": "int32", "place": "int64", "rows": "binary"})
_OURS = "sqlssj failed: "
_Batches = Iterator[pyarrow.RecordBatch]


@dataclass(eq=False)
class _Kept:
    """A table's blocks, and the copies that are made of a small one."""

    frame: DataFrame
    checkpoints: list[DataFrame]
    collected: list[bytes] | None = None
    broadcast: Any = None


class _Reports(AccumulatorParam[Report]):
    def zero(self, value: Report) -> Report:
        return Report()

    def addInPlace(self, value1: Report, value2: Report) -> Report:
        return value1.add(value2)


class SparkBackend:
    def __init__(self, session: SparkSession, measured: bool) -> None:
        self._session, self._context, self._measured = session, session.sparkContext, measured
        self._jvm: Any = self._context._jvm
        self._scala: Any = self._context._jsc.sc()
        self._kept: list[_Kept] = []
        self._tag = ""
        self.task_threads = max(1, int(float(self._context.getConf().get("spark.task.cpus", "1"))))
        self.slots = max(1, self._context.defaultParallelism // self.task_threads)
        self.shares_scratch = str(self._context.master).startswith("local")

    def run(self, task: Task, partitions: int, feeds: Sequence[Feed]) -> tuple[_Kept, Report]:
        with self._jobs():
            broadcasts = {
                feed.alias: self._broadcast(feed.held.data)
                for feed in feeds
                if isinstance(feed.route, Broadcast)
            }
            inputs = self._delivered(feeds, partitions)
            data, report = self._mapped(inputs, partial(_feeding, task, broadcasts))
        if self._measured and any(isinstance(feed.route, Shuffle) for feed in feeds):
            report.shuffled_bytes = self._shuffled_bytes()
        return data, report

    def put(self, partitions: Iterable[list[Block]]) -> _Kept:
        def kept(blocks: list[Block]) -> DataFrame:
            if not blocks:
                return self._starters(1, from_arrow_schema(_BLOCKS))
            return self._session.createDataFrame(pyarrow.table(_batch(blocks))).coalesce(1)

        with self._jobs():
            parts = [self._checkpoint(kept(blocks)) for blocks in partitions]
            parts = parts or [self._checkpoint(kept([]))]
            rows = reduce(lambda a, b: a.union(b), (part._jdf.rdd() for part in parts))
            self._kept.append(_Kept(self._frame(rows, parts[0]), parts))
        return self._kept[-1]

    def get(self, data: _Kept, size: int) -> Iterator[bytes]:
        with self._jobs():
            if size <= BROADCAST_BYTES:
                yield from self._collected(data)
            else:
                yield from (row.rows for row in data.frame.toLocalIterator(True))

    def from_frame(self, frame: DataFrame) -> tuple[pyarrow.Table, _Kept, Report]:
        with self._jobs():
            empty = to_arrow_schema(frame.schema, timezone="UTC").empty_table()
            data, report = self._mapped(frame, _packing)
        return empty, data if report.partition_rows else self.put([]), report

    def to_frame(self, data: _Kept, columns: Columns) -> DataFrame:
        self._kept.remove(data)  # Spark frees it once nothing refers to the frame
        unpacking = Unpacking(columns)
        schema = from_arrow_schema(unpacking.schema, prefer_timestamp_ntz=True)
        return data.frame.mapInArrow(unpacking, schema)

    def release(self, keep: Sequence[_Kept]) -> None:
        for data in self._kept if self._context._jsc else ():  # the session may have stopped
            if data not in keep:
                for frame in data.checkpoints:
                    frame._jdf.queryExecution().logical().rdd().unpersist(False)
                if data.broadcast:
                    data.broadcast.destroy()
        self._kept = [data for data in self._kept if data in keep]

    def cancel(self) -> None:
        """From a thread of its own: a signal may find this one in the midst of a call to Java."""
        if self._tag:
            caller = Thread(target=self._context.cancelJobsWithTag, args=[self._tag])
            caller.start()
            caller.join()

    @contextmanager
    def _jobs(self) -> Iterator[None]:
        """Tags the jobs that the body starts, and puts their failures in our words."""
        self._tag = f"sqlssj-{uuid.uuid4()}"
        self._context.addJobTag(tag := self._tag)
        try:
            with spark_failures():
                yield
        finally:
            self._context.removeJobTag(tag)

    def _mapped(
        self, inputs: DataFrame, blocks: Callable[[_Batches, int, Report], Iterator[Block]]
    ) -> tuple[_Kept, Report]:
        """Spark adds a task's report once, when its last attempt succeeds."""
        reports = self._context.accumulator(Report(), _Reports())
        outputs = inputs.mapInArrow(partial(_task, blocks, reports), from_arrow_schema(_BLOCKS))
        frame = self._checkpoint(outputs)
        self._kept.append(_Kept(frame, [frame]))
        return self._kept[-1], reports.value

    def _checkpoint(self, frame: DataFrame) -> DataFrame:
        """Not a cache: a step may number its rows differently if it runs a second time."""
        if self._context.getCheckpointDir():
            return frame.checkpoint()
        return frame.localCheckpoint(storageLevel=StorageLevel.MEMORY_AND_DISK_DESER)

    def _collected(self, data: _Kept) -> list[bytes]:
        if data.collected is None:
            data.collected = [bytes(row.rows) for row in data.frame.collect()]
        return data.collected

    def _broadcast(self, data: _Kept) -> Any:
        data.broadcast = data.broadcast or self._context.broadcast(self._collected(data))
        return data.broadcast

    def _delivered(self, feeds: Sequence[Feed], partitions: int) -> DataFrame:
        """Blocks with the alias of their feed, each in the partition of the task that reads it."""
        parts: list[tuple[DataFrame, int]] = []
        moving = []
        for feed in feeds:
            tagged = feed.held.data.frame.withColumn("feed", functions.lit(feed.alias))
            if isinstance(feed.route, Shuffle):
                moving.append(tagged.withColumn("target", _targets(feed.route)))
            elif not isinstance(feed.route, Broadcast):
                parts.append((tagged.select("feed", "rows"), len(feed.held.partition_rows)))
        if moving:
            union = reduce(DataFrame.union, moving).repartitionById(partitions, "target")
            if partitions == 1:  # one task gets the rows in their order
                union = union.sortWithinPartitions("feed", "place")
            parts.append((union.select("feed", "rows"), partitions))
        if not parts:
            return self._starters(partitions, "feed string, rows binary")
        if len(parts) == 1 and parts[0][1] == partitions:
            return parts[0][0]
        return self._zipped(parts, partitions)

    def _starters(self, partitions: int, schema: Any) -> DataFrame:
        like = self._session.createDataFrame([], schema)
        return self._frame(self._nothing(partitions), like)

    def _nothing(self, partitions: int) -> Any:
        return self._context._jsc.parallelize([], partitions).rdd()

    def _zipped(self, parts: list[tuple[DataFrame, int]], partitions: int) -> DataFrame:
        """Partition k of all parts together, with no shuffle. DataFrames have no such method."""
        rdds = []
        for frame, count in parts:
            rdd = frame._jdf.rdd()
            rdds.append(rdd.union(self._nothing(partitions - count)) if count < partitions else rdd)
        union = self._jvm.org.apache.spark.rdd.SQLPartitioningAwareUnionRDD
        each = self._jvm.PythonUtils.toSeq(rdds)
        rows = union(self._scala, each, partitions, rdds[0].elementClassTag())
        return self._frame(rows, parts[0][0])

    def _frame(self, rows: Any, like: DataFrame) -> DataFrame:
        made = self._session._jsparkSession.createDataFrame(rows, like._jdf.schema())
        return DataFrame(made, self._session)

    def _shuffled_bytes(self) -> int:
        """What Spark wrote for the shuffles of the jobs that were tagged last."""
        self._scala.listenerBus().waitUntilEmpty()
        tracker, store = self._scala.statusTracker(), self._scala.statusStore()
        jobs = (tracker.getJobInfo(job).get() for job in tracker.getJobIdsForTag(self._tag))
        stages = {stage for job in jobs for stage in job.stageIds()}
        return sum(store.lastStageAttempt(stage).shuffleWriteBytes() for stage in stages)


@contextmanager
def spark_failures() -> Iterator[None]:
    """Within this, a task's own error is raised as it was, and any other is a `ResourceError`."""
    try:
        yield
    except (Py4JError, PySparkException) as error:
        if ours := re.search(f"{_OURS}(\\[.*\\])", str(error)):
            kind, message = json.loads(ours[1])
            raise getattr(errors, kind, errors.InputError)(message) from error
        raise errors.ResourceError(f"Spark failed: {cause(error)}.") from error


def _targets(route: Shuffle) -> Column:
    piece = "0"
    if route.pieces:
        cases = " ".join(f"WHEN {bucket} THEN {count}" for bucket, count in route.pieces.items())
        pieces = f"CASE bucket {cases} ELSE 1 END"
        if route.copied:
            each = f"piece -> (bucket + piece) % {route.partitions}"
            return functions.expr(f"explode(transform(sequence(0, {pieces} - 1), {each}))")
        piece = f"(place + shiftright(place, 32)) % {pieces}"
    return functions.expr(f"CAST((bucket + {piece}) % {route.partitions} AS INT)")


def _task(
    blocks: Callable[[_Batches, int, Report], Iterator[Block]],
    reports: Accumulator[Report],
    batches: _Batches,
) -> _Batches:
    context, report = TaskContext.get(), Report()
    assert context
    waiting, size = [], 0
    try:
        with translated():
            for block in blocks(batches, context.partitionId(), report):
                waiting.append(block)
                size += len(block.rows)
                if size >= 8 * BLOCK_BYTES:
                    yield _batch(waiting)
                    waiting, size = [], 0
    except errors.SqlssjError as error:
        raise RuntimeError(_OURS + json.dumps([type(error).__name__, str(error)])) from None
    if waiting:
        yield _batch(waiting)
    reports.add(report)


def _feeding(
    task: Task, broadcasts: dict[str, Any], batches: _Batches, partition: int, report: Report
) -> Iterator[Block]:
    everywhere = ((alias, rows) for alias, shared in broadcasts.items() for rows in shared.value)
    own = (
        (alias.as_py(), rows.as_buffer())
        for batch in batches
        for alias, rows in zip(batch["feed"], batch["rows"], strict=True)
    )
    return task(partition, chain(everywhere, own), report)


def _packing(batches: _Batches, partition: int, report: Report) -> Iterator[Block]:
    return pack(batches, partition, report)


def _batch(blocks: list[Block]) -> pyarrow.RecordBatch:
    return pyarrow.record_batch(list(map(list, zip(*blocks, strict=True))), schema=_BLOCKS)
