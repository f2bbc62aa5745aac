"""The columns of a diff under the plain names that its steps use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlssj.checks.columns import Column
from sqlssj.checks.diff.tolerances import Tolerance
from sqlssj.checks.setting import SIDES
from sqlssj.quoting import identifier


@dataclass(frozen=True)
class Field:
    column: Column
    number: int
    tolerance: Tolerance | None = None

    @property
    def key(self) -> str:
        """Holds the value in the form in which both sides agree."""
        return f"key_{self.number}"

    @property
    def value(self) -> str:
        """Holds the value as its table has it."""
        return f"value_{self.number}"

    @property
    def differs(self) -> str:
        return f"differs_{self.number}"

    def of(self, side: str) -> str:
        """Holds one side's value in a pair of rows."""
        return f"{side}_{self.number}"

    def stored(self, side: str) -> str:
        return identifier(getattr(self.column, side).name)

    def form(self, side: str, sql: str) -> str:
        return self.column.forms[SIDES.index(side)](sql)

    def amount(self, side: str, sql: str) -> str:
        assert self.tolerance is not None
        return self.tolerance.amounts.forms[SIDES.index(side)](sql)

    @property
    def is_verbatim(self) -> bool:
        """Whether values are compared just as they are stored."""
        return all(self.form(side, "x") == "x" for side in SIDES)

    def unequal(self, source: str, target: str) -> str:
        """SQL for whether two stored values differ."""
        test = f"{self.form('source', source)} IS DISTINCT FROM {self.form('target', target)}"
        own, other = self.column.source.reading, self.column.target.reading
        if own and other and own.spelling == other.spelling:  # equal texts need no parsing
            test = f"CASE WHEN {source} IS DISTINCT FROM {target} THEN {test} ELSE false END"
        if self.tolerance is None:
            return test
        close = self.tolerance.close(self.amount("source", source), self.amount("target", target))
        return f"CASE WHEN {test} THEN NOT ({close}) ELSE false END"


@dataclass(frozen=True)
class Layout:
    keys: Sequence[Field]
    values: Sequence[Field]

    @classmethod
    def of(
        cls, columns: Sequence[Column], key: Sequence[str], tolerances: Mapping[str, Tolerance]
    ) -> "Layout":
        fields = {
            column.name: Field(column, number, tolerances.get(column.name))
            for number, column in enumerate(columns, 1)
        }
        return cls([fields.pop(name) for name in key], list(fields.values()))

    @property
    def key_names(self) -> list[str]:
        return list(self.key_items("source"))

    def key_items(self, side: str) -> dict[str, str]:
        items = {each.key: each.form(side, each.stored(side)) for each in self.keys}
        return items or {"key_0": "true"}

    @property
    def carried(self) -> list[Field]:
        """The fields whose stored values travel beside the key."""
        return [*(each for each in self.keys if not each.is_verbatim), *self.values]
