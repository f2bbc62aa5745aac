"""From `pairs` of row numbers to the rows that the user sees."""

from sqlssj.engine.steps import ANYHOW, WHOLE, Step, by_key
from sqlssj.quoting import identifier
from sqlssj.similarity.sides import Side

COUNTING = (
    Step(
        "partial_counts", "SELECT sum(record_pairs) AS pairs FROM matches", {"matches": ANYHOW}
    ),
    Step(
        "pair_count",
        "SELECT coalesce(sum(pairs), 0)::BIGINT AS pairs FROM partial_counts",
        {"partial_counts": WHOLE},
    ),
)


def labelled_pairs(left: Side, right: Side, show_text: bool, order: str | None) -> list[Step]:
    """Steps that end in `left_id, right_id, similarity` and the kept columns."""
    steps, pairs = [], "pairs"
    ids, carried = [], []
    for role, side in (("left", left), ("right", right)):
        shown = (side.texts if show_text else {}) | side.kept
        names = {f"{role}_{column}": column for column in ["id"] * side.has_id + [*shown.values()]}
        ids.append(f"{role}_id" if side.has_id else f"{role}_row AS {role}_id")
        carried += [(name, role, f"{role}_{column}") for name, column in shown.items()]
        if names:
            items = ", ".join(f"r.{column} AS {name}" for name, column in names.items())
            select = (
                f"SELECT p.*, {items}\nFROM {pairs} AS p JOIN {side.rows} AS r ON r.record = p.{role}_row"
            )
            needs = {pairs: by_key(f"{role}_row"), side.rows: by_key("record")}
            steps.append(Step(pairs := f"pairs_with_{role}", select, needs))
    names_in_order = list(dict.fromkeys(name for name, _, _ in carried))
    carried.sort(key=lambda each: names_in_order.index(each[0]))
    columns = [*ids, "similarity", *(_named(*each) for each in carried)]
    select = f"SELECT {', '.join(columns)}\nFROM {pairs}"
    if order:
        return [*steps, Step("result", f"{select}\nORDER BY {order}", {pairs: WHOLE})]
    return [*steps, Step("result", select, {pairs: ANYHOW})]


def _named(name: str, role: str, column: str) -> str:
    taken = name.lower() in ("id", "row")  # `left_id` and `left_row` have their own meanings
    return f"{column} AS {identifier(f'{role}_{name}' + '_column' * taken)}"
