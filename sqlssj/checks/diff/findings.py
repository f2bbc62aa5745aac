"""The questions that are asked of a diff's `differences`."""

from sqlssj.checks.clauses import select
from sqlssj.checks.columns import unused_name
from sqlssj.checks.diff.layout import Field, Layout
from sqlssj.checks.setting import SIDES
from sqlssj.engine.steps import ANYHOW, WHOLE, Need, Step
from sqlssj.quoting import identifier, literal

STATUSES = ("changed", "missing", "extra")


def counts(layout: Layout, source_rows: int | None = None) -> tuple[Step, Step]:
    """One row: same, changed, missing, extra, and the mismatches of each column.

    The source's rows are counted again unless their number is given.
    """
    partial = {status: f"count(*) FILTER (status = '{status}')" for status in STATUSES}
    partial |= {each.differs: f"count_if({each.differs})" for each in layout.values}
    needs: dict[str, Need] = {"partial_counts": WHOLE}
    rows = str(source_rows)
    if source_rows is None:
        rows = "(SELECT coalesce(sum(row_count), 0) FROM source_key_counts)"
        needs["source_key_counts"] = WHOLE
    totals = {"same": f"({rows} - sum(changed) - sum(missing))::BIGINT"}
    totals |= {status: f"sum({status})::BIGINT" for status in STATUSES}
    for each in layout.values:
        name = identifier(f"{each.column.name}_mismatches")
        totals[name] = f"coalesce(sum({each.differs}), 0)::BIGINT"
    return (
        Step("partial_counts", select(partial, "FROM differences"), {"differences": ANYHOW}),
        Step("counts", select(totals, "FROM partial_counts"), needs),
    )


def examples(layout: Layout, fields: list[Field], most: int) -> tuple[Step, Step]:
    """(subject, key, source, target) as text: the first rows by key of each column and status."""
    key = "[" + ", ".join(f"{_shown_key(each)}::VARCHAR" for each in layout.keys) + "]::VARCHAR[]"
    order = ", ".join(layout.key_names)

    def first(subject: str, condition: str, source: str, target: str) -> str:
        return (
            f"SELECT '{subject}' AS subject, {key} AS key, {source} AS source, {target} AS target, "
            f"{order}\nFROM (FROM differences WHERE {condition} ORDER BY {order} LIMIT {most})"
        )

    parts = [
        first(status, f"status = '{status}'", "NULL::VARCHAR", "NULL::VARCHAR")
        for status in STATUSES[1:]
    ] + [
        first(each.differs, each.differs, _shown(each, "source"), _shown(each, "target"))
        for each in fields
    ]
    final = (
        "SELECT subject, key, source, target\nFROM partial_examples\n"
        f"QUALIFY row_number() OVER (PARTITION BY subject ORDER BY {order}) <= {most}\n"
        f"ORDER BY {order}, source, target"
    )
    return (
        Step("partial_examples", "\nUNION ALL\n".join(parts), {"differences": ANYHOW}),
        Step("examples", final, {"partial_examples": WHOLE}),
    )


def differing_rows(layout: Layout) -> Step:
    """The differences under the user's names."""
    changed = ", ".join(
        f"CASE WHEN {each.differs} THEN {literal(each.column.name)} END" for each in layout.values
    )
    items = {each.column.name: _shown_key(each) for each in layout.keys}
    items = {unused_name("diff_status", items): "status"} | items
    if layout.values:
        items[unused_name("diff_columns", items)] = f"nullif(concat_ws(',', {changed}), '')"
    for each in layout.values:
        for side in SIDES:
            items[unused_name(f"{each.column.name}_{side}", items)] = each.of(side)
    named = [f"{sql} AS {identifier(name)}" for name, sql in items.items()]
    order = ", ".join(f"differences.{name}" for name in [*layout.key_names, "status"])
    query = select(named, "FROM differences", f"ORDER BY {order}")
    return Step("differing_rows", query, {"differences": ANYHOW})


def _shown_key(field: Field) -> str:
    """The key as its table has it; as text where the two tables' types have no common form."""
    if field.is_verbatim:
        return field.key
    source, target = field.column.source, field.column.target
    if source.stored_type == target.stored_type:
        return f"coalesce({field.of('source')}, {field.of('target')})"
    if source.kind is target.kind and any(field.form(side, "x") == "x" for side in SIDES):
        return field.key
    return f"coalesce({field.of('source')}::VARCHAR, {field.of('target')}::VARCHAR)"


def _shown(field: Field, side: str) -> str:
    """A FLOAT prints like the DOUBLE that it differs from, unless it is widened first."""
    types = [getattr(field.column, each).stored_type for each in SIDES]
    return field.of(side) + "::DOUBLE" * (sorted(types) == ["DOUBLE", "FLOAT"]) + "::VARCHAR"
