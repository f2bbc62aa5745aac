"""From `pairs` of row numbers to the rows that the user sees."""

from sqlssj.engine.steps import ANYHOW, WHOLE, Step, by_key
from sqlssj.quoting import identifier
from sqlssj.similarity.sides import Side

COUNTING = (
    Step("partial_counts", "SELECT sum(record_pairs) AS pairs FROM matches", {"matches": ANYHOW}),
    Step(
        "pair_count",
        "SELECT coalesce(sum(pairs), 0)::BIGINT AS pairs FROM partial_counts",
        {"partial_counts": WHOLE},
    ),
)
BEST_FIRST = "similarity DESC, left_row, right_row"
BY_LEFT = "left_row, similarity DESC, right_row"


def labelled_pairs(left: Side, right: Side, show_text: bool, order: str | None) -> list[Step]:
    """Steps that end in `left_id, right_id, similarity` and the kept columns."""
    steps, pairs = [], "pairs"
    ids: list[str] = []
    carried: dict[str, list[str]] = {}
    for role, side in (("left", left), ("right", right)):
        shown = (side.on if show_text else {}) | side.kept
        ids.append(f"{role}_id" if side.id else f"{role}_row AS {role}_id")
        for name, column in shown.items():
            taken = name.lower() in ("id", "row")  # `left_id` and `left_row` mean something else
            label = identifier(f"{role}_{name}" + "_column" * taken)
            carried.setdefault(name.casefold(), []).append(f"{role}_{column} AS {label}")
        if columns := ["id"] * bool(side.id) + list(shown.values()):
            items = ", ".join(f"r.{column} AS {role}_{column}" for column in columns)
            select = (
                f"SELECT p.*, {items}\n"
                f"FROM {pairs} AS p JOIN {side.rows} AS r ON r.record = p.{role}_row"
            )
            needs = {pairs: by_key(f"{role}_row"), side.rows: by_key("record")}
            steps.append(Step(pairs := f"pairs_with_{role}", select, needs))
    items = ", ".join([*ids, "similarity", *(each for both in carried.values() for each in both)])
    select = f"SELECT {items}\nFROM {pairs}"
    if order:
        return [*steps, Step("result", f"{select}\nORDER BY {order}", {pairs: WHOLE})]
    return [*steps, Step("result", select, {pairs: ANYHOW})]
