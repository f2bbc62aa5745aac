"""Relations, and the steps that one query is compiled to."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from sqlssj.engine.steps import ANYHOW, WHOLE, Need, Step, by_key
from sqlssj.quoting import identifier
from sqlssj.sparql.algebra import Variable
from sqlssj.sparql.source import ABSENT, Source
from sqlssj.sparql.terms import Term, local_name
from sqlssj.sparql.values import Value, common_part

_LINE_WIDTH = 88


@dataclass(frozen=True, slots=True)
class Relation:
    """Solutions, as a SELECT that can still grow. Sealing it makes a step.

    A variable that is not among the columns is unbound.
    """

    columns: Mapping[Variable, Value]
    tables: str = ""  # the FROM clause; without one there is a single row
    needs: Mapping[str, Need] = field(default_factory=dict)
    rows: float = 1  # an estimate
    where: tuple[str, ...] = ()
    name: str = "solutions"  # for its step
    about: tuple[str, ...] = ()
    joined: bool = False  # `tables` is more than one table
    key: Variable | None = None  # all of those tables are split by this variable

    def having(self, columns: Mapping[Variable, Value]) -> "Relation":
        return Relation(
            columns,
            self.tables,
            self.needs,
            self.rows,
            self.where,
            self.name,
            self.about,
            self.joined,
            self.key,
        )

    def keeping(self, variables: Collection[Variable]) -> "Relation":
        kept = {name: value for name, value in self.columns.items() if name in variables}
        return self if len(kept) == len(self.columns) else self.having(kept)

    def restricted(self, *conditions: str, share: float = 1) -> "Relation":
        return replace(self, where=self.where + conditions, rows=max(1, self.rows * share))

    def spread(self, variable: Variable) -> float:
        """An estimate of the variable's distinct values."""
        return max(1, min(self.rows, self.columns[variable].distinct))

    def binds(self, variable: object) -> bool:
        """Whether every row has a value for it."""
        return (
            isinstance(variable, str)
            and variable in self.columns
            and self.columns[variable].certain
        )


NOTHING = Relation({}, where=("false",), name="nothing")


class Plan:
    """If it is `distributed`, each partition drops what rows it can before they are moved."""

    def __init__(self, source: Source, distributed: bool = False) -> None:
        self.source = source
        self.distributed = distributed
        self.steps: dict[str, Step] = {}
        self._ids: dict[Term, int] = {}
        self._columns: dict[Variable, str] = {}
        self._folded: set[str] = set()
        self._serial = 0

    def look_up(self, terms: Iterable[Term]) -> None:
        """Fetches ids in one pass over the dictionary."""
        if missing := set(terms).difference(self._ids):
            self._ids |= self.source.ids(missing)

    @property
    def constants(self) -> Collection[Term]:
        """The terms that were looked up."""
        return self._ids.keys()

    def id(self, term: Term | None) -> int:
        assert term is not None
        if term not in self._ids:
            self.look_up([term])
        return self._ids[term]

    def fresh(self, role: str) -> Variable:
        return f"{role}##{self._next()}"

    def table_name(self, hint: str) -> str:
        """A new name for a step or an alias. No table of a store ends in `_` and a number."""
        word = local_name(hint) or "rows"
        return f"{'n' if word[0].isdigit() else ''}{word}_{self._next()}"

    def column(self, variable: Variable) -> str:
        """`?a` and `?A` are two variables, but would be one column."""
        if variable not in self._columns:
            clash = variable.lower() in self._folded
            self._columns[variable] = f"{variable}#{self._next()}#" if clash else variable
            self._folded.add(variable.lower())
        return self._columns[variable]

    def add(self, hint: str, select: str, needs: Mapping[str, Need], about: str = "") -> str:
        name = self.table_name(hint)
        if needs and all(need == WHOLE for need in needs.values()):
            about = f"{about}\nFinishes in one task.".strip()
        self.steps[name] = Step(name, select, needs, about)
        return name

    def leading_to(self, name: str) -> list[Step]:
        return leading_to(name, self.steps)

    def items(self, columns: Mapping[Variable, Value]) -> dict[str, str]:
        """The name and SQL of each column that holds a part of a value."""
        return {
            self._part_column(variable, part, place): sql
            for variable, value in columns.items()
            for place, (part, sql) in enumerate(value.parts.items())
        }

    def over(self, table: str, columns: Mapping[Variable, Value], rows: float) -> Relation:
        """A step that made `columns`, as the input of the next."""
        moved = {
            variable: value.having({
                part: f"{table}.{identifier(self._part_column(variable, part, place))}"
                for place, part in enumerate(value.parts)
            }) if value.parts else value
            for variable, value in columns.items()
        }  # fmt: skip
        return Relation(moved, table, {table: ANYHOW}, rows, name=table.rpartition("_")[0])

    def seal(self, relation: Relation, tail: str = "") -> Relation:
        select = select_from(relation, self.items(relation.columns)) + tail
        name = self.add(relation.name, select, relation.needs, "\n".join(relation.about))
        return self.over(name, relation.columns, relation.rows)

    def single(self, relation: Relation) -> Relation:
        """The relation with exactly one table in its FROM clause."""
        return self.seal(relation) if relation.joined or not relation.tables else relation

    def shared(self, relation: Relation) -> Relation:
        """The relation as a step, so that several others can read the same rows."""
        done = relation.tables in self.steps and not relation.where
        return relation if done else self.seal(relation)

    def extended(
        self, relation: Relation, columns: Mapping[Variable, Value], name: str
    ) -> Relation:
        """With more columns, or other values in them. Compound SQL is computed once, in a step."""
        relation = relation.having({**relation.columns, **columns})
        if any(value.compound for value in columns.values()):
            return self.seal(relation if relation.about else replace(relation, name=name))
        return relation

    def gathered(self, relation: Relation, variables: Iterable[Variable] = ()) -> Relation:
        """The relation as the input of a step that needs together the rows that agree on these."""
        relation = self.single(relation)
        values = [relation.columns[each] for each in variables if each in relation.columns]
        keys = [column_of(value) for value in values if value.parts]
        return replace(
            relation, needs=dict.fromkeys(relation.needs, by_key(*keys) if keys else WHOLE)
        )

    def distinct(self, relation: Relation) -> Relation:
        if self.distributed:
            relation = self._without_repeats(relation)
        return self._without_repeats(self.gathered(relation, relation.columns))

    def _without_repeats(self, relation: Relation) -> Relation:
        columns = {variable: value.bare() for variable, value in relation.columns.items()}
        rows = 1.0
        for variable in columns:
            rows = min(relation.rows, rows * relation.spread(variable))
        select = select_from(relation, self.items(columns), "SELECT DISTINCT")
        hint = f"distinct_{'_'.join(map(local_name, list(columns)[:2]))}"
        return self.over(
            self.add(hint, select, relation.needs, "\n".join(relation.about)), columns, rows
        )

    def materialised(self, value: Value) -> Value:
        """A constant as a column's SQL: its id, if it has one. Other values stay as they are."""
        if not value.constant:
            return value
        if self._ids.get(value.constant, ABSENT) != ABSENT:
            return replace(value.having({"id": str(self._ids[value.constant])}), compound=True)
        part, [sql] = common_part([value])
        return replace(value.having({part: sql}), compound=True)

    def _part_column(self, variable: Variable, part: str, place: int) -> str:
        return f"{self.column(variable)}.{part}" if place else self.column(variable)

    def _next(self) -> int:
        self._serial += 1
        return self._serial


def leading_to(name: str, steps: Mapping[str, Step]) -> list[Step]:
    """The named step, after those of `steps` that it depends on."""
    wanted, kept = {name}, []
    for step in reversed(list(steps.values())):
        if step.name in wanted:
            wanted.update(step.needs)
            kept.append(step)
    return kept[::-1]


def select_from(relation: Relation, items: Mapping[str, str], keyword: str = "SELECT") -> str:
    listed = [
        sql
        if sql.endswith(f".{identifier(name)}") and "(" not in sql
        else f"{sql} AS {identifier(name)}"
        for name, sql in items.items()
    ] or ['true AS "#"']
    short = sum(map(len, listed)) + 2 * len(listed) < _LINE_WIDTH
    lines = [
        f"{keyword} {', '.join(listed)}" if short else f"{keyword}\n    " + ",\n    ".join(listed)
    ]
    if relation.tables:
        lines.append(f"FROM {relation.tables}")
    if relation.where:
        lines.append("WHERE " + "\n    AND ".join(relation.where))
    return "\n".join(lines)


def column_of(value: Value) -> str:
    """The column of a single table's that holds the value."""
    return value.sql.partition(".")[2].strip('"')
