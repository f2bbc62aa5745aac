"""Turns steps into stages. It is the same for Spark and for a forecast, so the two agree.

A view runs inside the tasks of the step that reads it, unless its rows must move in between.
Rows that must move are stored first, and their measured size decides the route.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import accumulate, count

from sqlssj.engine.cluster import routing
from sqlssj.engine.cluster.catalog import Catalog
from sqlssj.engine.cluster.lineage import Lineage
from sqlssj.engine.cluster.scans import reading
from sqlssj.engine.cluster.stages import (
    PARTITION,
    PLACEHOLDER,
    Broadcast,
    Cluster,
    Columns,
    Exchange,
    Feed,
    FileFeed,
    Held,
    Key,
    Partitioning,
    Route,
    Shuffle,
    Stage,
    Stay,
    listed,
    padded,
    with_inputs,
)
from sqlssj.engine.steps import Anyhow, ByKey, Step, Whole
from sqlssj.quoting import identifier, literal

NARROWED_BYTES = 64_000  # a smaller table travels with all its columns, which spares a stage


class Planner:
    """Plans one step and the views beneath it, storing on `cluster` whatever they must move."""

    def __init__(
        self,
        catalog: Catalog,
        cluster: Cluster,
        tables: Mapping[str, Held],
        workers: int,
        shares_scratch: bool = True,
    ) -> None:
        self._catalog, self._cluster, self._workers = catalog, cluster, workers
        self._shares_scratch = shares_scratch
        self._tables = {name: held for name, held in tables.items() if name not in catalog.views}
        self._stored: dict[tuple[str, ...], Held] = {}
        self._readers: Counter[str] = Counter()
        self._aliases = (f"sqlssj_feed_{number}" for number in count())

    def plan(self, step: Step) -> Stage:
        self._count_readers(step)
        return self._stage(step, self._catalog.output(step))

    def statistics(self, sql: str) -> dict[str, Held] | Stage:
        """The small tables that the driver needs for a query, or else one task that answers it."""
        names = self._catalog.mentioned(sql)
        step = Step("statistics", sql, dict.fromkeys(names, Whole()))
        if not any(map(self._catalog.on_cluster, names)):
            return {}
        self._count_readers(step)
        output = self._catalog.output(step)
        reads = self._catalog.lineage(step, output).reads
        inputs = {
            name: self._store(self._input(name, self._picked(name, columns)))
            for name, columns in reads.items()
            if self._catalog.on_cluster(name)
        }
        if sum(held.bytes for held in inputs.values()) <= routing.BROADCAST_BYTES:
            return inputs
        return self._stage(step, output)

    def _count_readers(self, step: Step) -> None:
        for name in step.needs:
            self._readers[name] += 1
            if self._readers[name] == 1 and name in self._catalog.views:
                self._count_readers(self._catalog.views[name])

    def _picked(self, name: str, wanted: Iterable[str]) -> Columns:
        folded = {each.lower() for each in wanted}
        columns = self._catalog.columns(name).items()
        return {column: kind for column, kind in columns if column.lower() in folded} or PLACEHOLDER

    def _input(self, name: str, columns: Columns) -> Stage:
        """A stage that gives these columns of a table."""
        if held := self._tables.get(name) or self._stored.get((name, *columns)):
            return self._reading(held, columns)
        if (view := self._catalog.views.get(name)) is None:
            return self._uploaded(name, columns)
        maps = all(isinstance(need, Anyhow) for need in view.needs.values())
        if self._readers[name] > 1 and not (view.view and maps):
            self._tables[name] = self._store(self._stage(view, self._catalog.columns(name)))
            return self._input(name, columns)
        return self._stage(view, columns)

    def _uploaded(self, name: str, columns: Columns) -> Stage:
        held = self._stored[name, *columns] = self._cluster.upload(name, columns)
        return self._reading(held, columns)

    def _reading(self, held: Held, columns: Columns, route: Route | None = None) -> Stage:
        sent = columns if columns.keys() <= held.columns.keys() else held.columns
        feed = Feed(next(self._aliases), held, sent, route or Stay())
        select = f"SELECT {listed(columns)} FROM {feed.alias}"
        stage = Stage(held.name, select, columns, 1, (feed,), bytes=held.bytes_of(sent))
        if isinstance(feed.route, Stay):
            kept = held.partitioning and set(held.partitioning.columns) <= columns.keys()
            partitioning = held.partitioning if kept else None
            return replace(
                stage, partitions=len(held.partition_rows), partitioning=partitioning, held=held
            )
        return replace(stage, partitions=route.partitions) if isinstance(route, Shuffle) else stage

    def _store(self, stage: Stage) -> Held:
        held = stage.held
        if held and not held.key and (held.columns == stage.columns or held.bytes < NARROWED_BYTES):
            return held
        held = self._stored[stage.name, *stage.columns] = self._cluster.store(stage)
        return held

    def _stage(self, step: Step, columns: Columns) -> Stage:
        step = self._catalog.with_needs(step)
        if not step.needs:
            return self._source(step, columns)
        lineage = self._catalog.lineage(step, columns)
        inputs = {
            name: self._input(name, self._picked(name, [*read, *getattr(need, "columns", ())]))
            for name, need in step.needs.items()
            if (read := lineage.reads.get(name)) is not None
        }
        if step.numbers and inputs:
            [source] = inputs.values()
            return self._numbered(step, source, columns)
        whole = [name for name in inputs if isinstance(step.needs[name], Whole)]
        keyed = [name for name in inputs if isinstance(step.needs[name], ByKey)]
        # Each of these rebinds an input to the stage that delivers it.
        routed = {n: self._spread(inputs[n]) for n in inputs if n not in whole and n not in keyed}
        if keyed:
            linear = frozenset() if routed else lineage.linear
            routed |= self._keyed(step, {name: inputs[name] for name in keyed}, lineage, linear)
        partitions = max((stage.partitions for stage in routed.values()), default=1)
        split = list(routed)
        routed |= {name: self._whole(inputs[name], partitions) for name in whole}
        moved = tuple(
            feed
            for name, stage in routed.items()
            for feed in stage.feeds
            if stage is not inputs[name] and isinstance(feed, Feed)
        )
        exchanges = [each for n, stage in routed.items() for each in stage.exchanges]
        if plan := _described(step, moved, keyed, bool(whole and not split)):
            exchanges.append(Exchange(step, plan, partitions, moved, tuple(keyed)))
        splits = {name: routed[name] for name in split}
        partitioning = _passed_on(lineage, list(columns), splits, partitions)
        partials = [each for stage in routed.values() for each in stage.partials]
        aggregates = len(split) == 1 and not keyed and split[0] not in lineage.linear
        if aggregates and partitions > 1 and not partitioning:
            partials.append((step, partitions))
        queries = {name: self._query(name, routed.get(name), partitions) for name in step.needs}
        return Stage(
            step.name,
            f"SELECT {listed(columns)} FROM ({with_inputs(queries, step.select)}\n)",
            columns,
            partitions,
            tuple(feed for stage in routed.values() for feed in stage.feeds),
            partitioning,
            tuple(exchanges),
            sum(stage.bytes for stage in routed.values()),
            tuple(partials),
        )

    def _query(self, name: str, stage: Stage | None, partitions: int) -> str:
        """An input as the step expects it, though with NULL in the columns that it never reads."""
        columns = self._catalog.columns(name)
        if stage is None:
            return f"SELECT {padded(columns)} WHERE false"
        query = f"SELECT {padded(columns, stage.columns)} FROM ({stage.select}\n)"
        if stage.partitions < partitions and not _is_broadcast(stage):
            return f"{query} WHERE getvariable('{PARTITION}') < {stage.partitions}"
        return query

    def _source(self, step: Step, columns: Columns) -> Stage:
        if not self._catalog.portable(step, self._shares_scratch):
            return self._uploaded(step.name, columns)
        scans, divisible = self._catalog.scans(step)
        select, feeds, partitioning = step.select, [], None
        if step.buckets:
            feeds = [FileFeed(next(self._aliases), step.buckets.selects)]
            select = f"FROM {feeds[0].alias}"
            if (key := step.buckets.column) in columns:
                partitioning = Partitioning((key,), (), len(step.buckets.selects), hashed=False)
        elif divisible and scans:
            pieces = [scan.pieces(self._workers) for scan in scans]
            total = sum(map(len, pieces))
            for scan, own, end in zip(scans, pieces, accumulate(map(len, pieces)), strict=True):
                before, after = [scan.nothing] * (end - len(own)), [scan.nothing] * (total - end)
                feeds.append(FileFeed(next(self._aliases), before + own + after))
            select = reading(select, scans, [feed.alias for feed in feeds])
        return Stage(
            step.name,
            f"SELECT {listed(columns)} FROM ({select}\n)",
            columns,
            len(feeds[0].selects) if feeds else 1,
            tuple(feeds),
            partitioning,
            bytes=sum(scan.bytes for scan in scans),
        )

    def _numbered(self, step: Step, source: Stage, columns: Columns) -> Stage:
        """Each task starts from the number of rows in the partitions before its own."""
        held = self._store(source)
        stage = self._reading(held, source.columns)
        starts = literal([0, *accumulate(held.partition_rows)])
        number = f"({starts})[getvariable('{PARTITION}') + 1] + row_number() OVER ()"
        rows = f"SELECT {number} AS {identifier(str(step.numbers))}, * FROM ({stage.select})"
        select = f"SELECT {listed(columns)} FROM ({rows})"
        return replace(
            stage, name=step.name, select=select, columns=columns, partitioning=None, held=None
        )

    def _spread(self, stage: Stage) -> Stage:
        """Deals out a large input that would leave most workers idle."""
        if 2 * stage.partitions > self._workers or stage.bytes <= routing.SPREAD_BYTES:
            return stage
        held = self._store(stage)
        if held.bytes <= routing.SPREAD_BYTES:
            return self._reading(held, stage.columns)
        partitions = routing.partition_count(held.bytes, self._workers)
        return self._reading(held, stage.columns, Shuffle(partitions, {0: partitions}))

    def _whole(self, stage: Stage, partitions: int) -> Stage:
        if stage.partitions == partitions == 1:
            return stage
        held = self._store(stage)
        if partitions > 1 and held.bytes <= routing.BROADCAST_BYTES:
            return self._reading(held, stage.columns, Broadcast())
        return self._reading(held, stage.columns, Shuffle(partitions, {0: partitions}, copied=True))

    def _keyed(
        self, step: Step, inputs: Mapping[str, Stage], lineage: Lineage, linear: frozenset[str]
    ) -> dict[str, Stage]:
        keys = {name: _key_columns(step, name, stage) for name, stage in inputs.items()}
        layouts = {name: _layout(stage, keys[name]) for name, stage in inputs.items()}
        largest = max(inputs, key=lambda name: (layouts[name] is not None, inputs[name].bytes))
        layout, chosen = layouts[largest], inputs[largest].partitioning
        if layout and all(each == layout for each in layouts.values()):
            return dict(inputs)
        places = range(len(keys[largest]))
        types = tuple(
            self._catalog.common_type(stage.columns[keys[n][place]] for n, stage in inputs.items())
            for place in places
        )
        staying: dict[str, Stage] = {}
        partitions = routing.partition_count(sum(s.bytes for s in inputs.values()), self._workers)
        if layout and chosen and chosen.types == tuple(types[place] for place in layout[0]):
            staying = {name: stage for name, stage in inputs.items() if layouts[name] == layout}
            keys = {name: tuple(key[place] for place in layout[0]) for name, key in keys.items()}
            types, partitions = chosen.types, chosen.count
        buckets = routing.bucket_count(partitions)
        moving: dict[str, Held] = {}

        def stays(name: str, sizes: Mapping[str, int]) -> bool:
            others = sum(size for other, size in sizes.items() if other != name)
            spread = inputs[name].partitions
            return (
                not staying
                and len(inputs) > 1
                and name in linear
                and routing.worth_broadcasting(others, sizes[name], spread, self._workers)
            )

        # The input that is likeliest to stay comes last. If it can, it is never stored.
        sizes = {name: stage.bytes for name, stage in inputs.items()}
        order = {n: (stays(n, sizes), bool(stage.held), sizes[n], n) for n, stage in inputs.items()}
        for name in sorted(inputs.keys() - staying, key=order.__getitem__):
            stage = inputs[name]
            if len(moving) == len(inputs) - 1 and stays(name, sizes):
                staying[name] = stage
                routes: Mapping[str, Route] = dict.fromkeys(moving, Broadcast())
                break
            moving[name] = self._cluster.store(stage, Key(keys[name], types, buckets))
            sizes[name] = moving[name].bytes
        else:
            largest = max(moving, key=lambda name: moving[name].bytes)
            if staying:
                routes = dict.fromkeys(moving, Shuffle(partitions))
            elif stays(largest, sizes):
                routes = {name: Stay() if name == largest else Broadcast() for name in moving}
            else:
                size = sum(held.bytes for held in moving.values())
                partitions = min(buckets, routing.partition_count(size, self._workers))
                routes = routing.shuffle_routes(moving, linear, partitions)
        for name, route in routes.items():
            stage = self._reading(moving[name], self._picked(name, lineage.reads[name]), route)
            if isinstance(route, Shuffle) and not route.pieces:
                stage = replace(stage, partitioning=Partitioning(keys[name], types, partitions))
            staying[name] = stage
        return {name: staying[name] for name in inputs}


def _key_columns(step: Step, name: str, stage: Stage) -> tuple[str, ...]:
    need, spelt = step.needs[name], {column.lower(): column for column in stage.columns}
    assert isinstance(need, ByKey)
    return tuple(spelt[column.lower()] for column in need.columns)


def _layout(stage: Stage, key: tuple[str, ...]) -> tuple[tuple[int, ...], Partitioning] | None:
    """If the rows of a key are together already: by which of its columns, and by what rule."""
    given = stage.partitioning
    if given is None or not set(given.columns) <= set(key):
        return None
    return tuple(map(key.index, given.columns)), replace(given, columns=())


def _passed_on(
    lineage: Lineage, output: list[str], inputs: Mapping[str, Stage], partitions: int
) -> Partitioning | None:
    """The partitioning of a step's rows, if they keep the columns that an input was split by."""
    given = {n: s.partitioning for n, s in inputs.items() if s.partitioning is not None}
    for first in given.values():
        rule = replace(first, columns=())
        alike = {n: p.columns for n, p in given.items() if replace(p, columns=()) == rule}
        # Two keys of a join need not be equal, so all columns of a key must come from one input.
        for source in [alike] if len(first.columns) == 1 else [{n: c} for n, c in alike.items()]:
            columns = []
            for place in range(len(first.columns)):
                keys = {(name, key[place]) for name, key in source.items()}
                copies = zip(output, lineage.origins or (), strict=False)
                columns += [column for column, origin in copies if origin and origin <= keys][:1]
            if len(columns) == len(first.columns) and first.count == partitions:
                return replace(first, columns=tuple(columns))
    return None


def _is_broadcast(stage: Stage) -> bool:
    return all(isinstance(f, Feed) and isinstance(f.route, Broadcast) for f in stage.feeds) and (
        bool(stage.feeds)
    )


def _described(step: Step, feeds: tuple[Feed, ...], keyed: list[str], one_task: bool) -> str:
    if one_task:
        return "one task"
    words = []
    for feed in feeds:
        match feed.route, feed.held.key:
            case Broadcast(), _:
                words.append(f"broadcast {feed.held.name}")
            case Shuffle(copied=copied), None:
                words.append(f"{'copy' if copied else 'spread'} {feed.held.name}")
            case Shuffle(pieces=pieces), Key(columns) if not any("shuffle" in w for w in words):
                words.append(
                    f"shuffle by {', '.join(columns)}{' (heavy keys split)' * bool(pieces)}"
                )
    if keyed and not any(feed.held.key for feed in feeds):
        words.insert(0, "in place")
    return "; ".join(words)
