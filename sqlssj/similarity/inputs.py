"""Opens a job's one or two inputs, each a table or a prepared folder, ready to be compared."""

from dataclasses import asdict, dataclass, replace

from sqlssj.engine.row_groups import use_small_row_groups
from sqlssj.engine.run import Run
from sqlssj.errors import UsageError, suggestion
from sqlssj.similarity.sides import Side, Wanted, listed, load_side, open_table
from sqlssj.similarity.stored import Stored, open_stored
from sqlssj.similarity.tokens import Tokeniser
from sqlssj.tables.inputs import Source
from sqlssj.tables.table import Table


@dataclass(frozen=True)
class Inputs:
    sides: list[Side]
    stored: list[Stored]
    tokeniser: Tokeniser

    @property
    def two_tables(self) -> bool:
        return len(self.sides) == 2


def open_inputs(
    run: Run, given: list[tuple[Source, Wanted]], **tokenising: str | bool | None
) -> Inputs:
    """What is not said of one input is as for the other. `tokenising` has a Tokeniser's fields."""
    names = ["left", "right"][: len(given)]
    stored = {
        name: found
        for name, (source, _) in zip(names, given, strict=True)
        if (found := open_stored(source, name))
    }
    tokeniser = _tokeniser(list(stored.values()), tokenising)
    first = given[0][1]
    sides = []
    for name, (source, wanted) in zip(names, given, strict=True):
        if name in stored:
            sides.append(stored[name].load_rows(run, wanted))
            continue
        on = wanted.on or first.on
        table = open_table(run, source, name, on)
        wanted = replace(wanted, on=on, id=wanted.id or first.id, block=wanted.block or first.block)
        for other in stored.values():
            wanted = _as_prepared(wanted, table, other.side)
        if name == "right":
            _check_inherited(table, wanted, given[1][1])
        if len(given) == 2:
            wanted = replace(wanted, keep=[c for c in listed(wanted.keep) if table.find(c)])
        sides.append(load_side(run, name, table, wanted))
    _check_alike(sides, first)
    loaded = [side for side in sides if side.name not in stored]
    use_small_row_groups(run, max(side.records for side in sides), [side.rows for side in loaded])
    return Inputs(sides, list(stored.values()), tokeniser)


def _tokeniser(stored: list[Stored], asked: dict[str, str | bool | None]) -> Tokeniser:
    fields = asdict(stored[0].tokeniser if stored else Tokeniser())
    fields |= {name: value for name, value in asked.items() if value}
    for each in stored:
        for name, value in asdict(each.tokeniser).items():
            if fields[name] != value:
                option = "--" + name.replace("_", "-")
                how = {True: f"with {option}", False: f"without {option}"}
                raise UsageError(
                    f"{each.side.label} was prepared {how.get(value, f'with {option} {value}')}, "
                    "and both sides must be cut alike. Prepare it again to change that."
                )
    return Tokeniser(**fields)


def _as_prepared(wanted: Wanted, table: Table, prepared: Side) -> Wanted:
    """A table's columns default to those of the prepared side, where it has them."""
    on = list(prepared.on) if all(map(table.find, prepared.on)) else None
    id = prepared.id and table.find(prepared.id)
    return replace(
        wanted, on=wanted.on or on, id=wanted.id or id, block=wanted.block or list(prepared.block)
    )


def _check_inherited(table: Table, wanted: Wanted, own: Wanted) -> None:
    for option in ("on", "id", "block"):
        for name in () if getattr(own, option) else listed(getattr(wanted, option)):
            if not table.find(name):
                raise UsageError(
                    f"{table.label} has no column {name!r}. Name its own with --right-{option}. "
                    f"{suggestion(name, table.columns)}"
                )


def _check_alike(sides: list[Side], wanted: Wanted) -> None:
    if len(sides[0].block) != len(sides[-1].block):
        counts = " and ".join(f"{side.label} by {len(side.block)}" for side in sides)
        raise UsageError(
            f"Both sides must be blocked by as many columns, not {counts}. "
            "A prepared folder has the blocks that it was prepared with."
        )
    kept = {name.strip().casefold() for side in sides for name in side.kept}
    for name in listed(wanted.keep):
        if name.strip().casefold() not in kept:
            labels = " or ".join(side.label for side in sides)
            raise UsageError(
                f"There is no column {name!r} to keep in {labels}. "
                "A prepared folder has only the columns that it was prepared with."
            )
