"""Counts the rows of each key, and finds a key where none is given."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

from sqlssj.checks.clauses import all_of, counted, fetch, same_keys, select
from sqlssj.checks.columns import Column
from sqlssj.checks.diff.layout import Layout
from sqlssj.checks.kinds import Kind, digits
from sqlssj.checks.setting import SIDES
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, WHOLE, Step, by_key

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|pk|uuid|guid|sku|code|no|number))$|[a-z](Id|ID|Key)$")
_SAMPLE_ROWS = 5_000
_MOST_SINGLES, _MOST_IN_PAIRS, _WIDEST_KEY, _MOST_PROOFS = 20, 6, 4, 4


@dataclass(frozen=True)
class KeyCounts:
    rows: int
    repeated_keys: int
    largest: int  # the most rows that share a key


def count_keys(run: Run, layout: Layout, side: str) -> KeyCounts:
    """Makes `SIDE_key_counts`: a row for each key that repeats, and one for all the others."""
    keys = layout.key_names
    keyed = select(layout.key_items(side), f"FROM {side}_rows")
    run.issue(Step(f"{side}_keys", keyed, {f"{side}_rows": ANYHOW}, view=True))
    name = f"{side}_key_counts"
    if (rows := _count_if_unique_integers(run, layout, f"{side}_keys")) is not None:
        items = {keys[0]: "NULL::BIGINT", "repeated": "false"}
        query = select(items | {"row_count": "count(*)"}, f"FROM {side}_keys")
        run.issue(Step(name, query, {f"{side}_keys": ANYHOW}, "No key repeats.", view=True))
        return KeyCounts(rows, 0, min(rows, 1))
    table, count = counted(run, f"{side}_keys", keys)
    items = {key: f"CASE WHEN copies > 1 THEN {key} END" for key in keys}
    query = select(
        items | {"repeated": "copies > 1", "row_count": "sum(copies)::BIGINT"},
        f"FROM (SELECT {', '.join(keys)}, {count} AS copies FROM {table} GROUP BY ALL)",
        "GROUP BY ALL",
    )
    about = f"The keys that repeat in the {side}, and the number of its other rows."
    run.issue(Step(name, query, {table: by_key(*keys)}, about))
    rows, repeated, largest = run.fetch_row(
        "SELECT sum(row_count), count(*) FILTER (repeated), max(row_count) FILTER (repeated) "
        f"FROM {side}_key_counts"
    )
    return KeyCounts(rows or 0, repeated, largest or min(rows or 0, 1))


def _count_if_unique_integers(run: Run, layout: Layout, table: str) -> int | None:
    """Ids in sequence fit 64 to a word, so their proof groups and shuffles that much less."""
    types = {getattr(each.column, side).type for each in layout.keys for side in SIDES}
    if len(layout.keys) != 1 or not types <= {"INTEGER", "BIGINT"}:
        return None
    [field] = layout.keys
    if field.column.source.blank or field.column.target.blank:
        return None
    bit = f"1::UBIGINT << ({field.key} & 63)::UBIGINT"
    items = {
        "word": f"{field.key} >> 6",
        "copies": "count(*)",
        "bits": f"bit_or({bit})::BIT::BIGINT",
    }
    steps = [Step("key_words", select(items, f"FROM {table}", "GROUP BY ALL"), {table: ANYHOW})]
    words = "key_words"
    if run.distributed:
        words = "(SELECT sum(copies) AS copies, bit_or(bits) AS bits FROM key_words GROUP BY word)"
    query = (
        f"SELECT sum(copies)::BIGINT AS copies, sum(bit_count(bits))::BIGINT AS ids FROM {words}"
    )
    tasks = fetch(run, *steps, Step("key_proof", query, {"key_words": by_key("word")}))
    return sum(rows or 0 for rows, _ in tasks) if all(rows == ids for rows, ids in tasks) else None


def find_key(
    run: Run, columns: Sequence[Column], eligible: Sequence[Column]
) -> tuple[list[str], list[KeyCounts]] | None:
    """The likeliest of the `eligible` columns that tell all rows apart, with their counts.

    A column named like an id need do so in one table only: repeating one is a common fault.
    """
    candidates = list(dict.fromkeys(_candidates(eligible)))
    if not candidates:
        return None
    sampled = zip(*(_unique_in_sample(run, candidates, side) for side in SIDES), strict=True)
    likely = (key for key, unique in zip(candidates, sampled, strict=True) if _will_do(key, unique))
    tried = list(islice(likely, _MOST_PROOFS))
    if len(tried) > 1 and not all(map(_is_id, tried[0])):
        tried.sort(key=lambda key: not _pairs_most_rows(run, key))
    for key in tried:
        names = [column.name for column in key]
        counts = [count_keys(run, Layout.of(columns, names, {}), side) for side in SIDES]
        if _will_do(key, [each.repeated_keys == 0 for each in counts if each.rows]):
            return names, counts
    return None


def _pairs_most_rows(run: Run, key: Sequence[Column]) -> bool:
    """A load time may tell rows apart in each table, and yet pair none of them."""
    layout = Layout.of(key, [column.name for column in key], {})
    source, target = (select(layout.key_items(side), f"FROM {side}_rows") for side in SIDES)
    on = all_of(same_keys(layout.key_names))
    counting = (
        f"SELECT (SELECT count(*) FROM key_sample) AS sampled, count(*) AS found\n"
        f"FROM ({target}) AS target SEMI JOIN key_sample AS source ON {on}"
    )
    tasks = fetch(
        run,
        Step("key_sample", f"{source}\nLIMIT {_SAMPLE_ROWS}", {"source_rows": ANYHOW}),
        Step("sample_found", counting, {"key_sample": WHOLE, "target_rows": ANYHOW}),
    )
    return bool(2 * sum(found for _, found in tasks) >= max((n for n, _ in tasks), default=0))


def _will_do(key: Sequence[Column], unique: Sequence[bool]) -> bool:
    return all(unique) or (any(unique) and len(key) == 1 and _is_id(key[0]))


def _candidates(columns: Sequence[Column]) -> Iterator[tuple[Column, ...]]:
    """Keys stand at the start of a table, so those come before a column that is unique by luck."""
    usable = [each for each in columns if _may_identify(each)]
    ids = [each for each in usable if _is_id(each)][:_MOST_SINGLES]
    others = [each for each in usable if not _is_id(each)][:_MOST_SINGLES]
    yield from combinations(ids, 1)
    yield from combinations(ids[:_MOST_IN_PAIRS], 2)
    yield from (tuple(usable[:width]) for width in (1, 2) if width <= len(usable))
    yield from combinations(others, 1)
    yield from combinations(usable[:_MOST_IN_PAIRS], 2)
    yield from (tuple(usable[:width]) for width in range(3, min(_WIDEST_KEY, len(usable)) + 1))


def _is_id(column: Column) -> bool:
    return bool(_ID_NAME.search(column.name.strip()))


def _may_identify(column: Column) -> bool:
    """Measurements and flags are no keys, however few the rows."""
    kind = column.source.kind
    if kind is Kind.EXACT:
        return digits(column.source.type)[1] == 0 or _is_id(column)
    return kind in (Kind.TEXT, Kind.INSTANT, Kind.TIME, Kind.OTHER) or _is_id(column)


def _unique_in_sample(run: Run, candidates: Sequence[Sequence[Column]], side: str) -> list[bool]:
    columns = {column.name: column for key in candidates for column in key}
    layout = Layout.of(list(columns.values()), list(columns), {})
    plain = {field.column.name: field.key for field in layout.keys}
    tests = [
        f"count(DISTINCT row({', '.join(plain[column.name] for column in key)})) = count(*)"
        for key in candidates
    ]
    sample = select(layout.key_items(side), f"FROM {side}_rows", f"LIMIT {_SAMPLE_ROWS}")
    return list(run.fetch_row(select(tests, f"FROM ({sample})")))
