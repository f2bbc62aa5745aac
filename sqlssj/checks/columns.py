"""Lines up the columns of two tables by name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from sqlssj.checks.equality import Forms, IncomparableError, equal_forms
from sqlssj.checks.operands import Form, Operand, column_operands, unchanged
from sqlssj.errors import UsageError, suggestion
from sqlssj.tables.table import Table

Names = str | Iterable[str] | None


@dataclass(frozen=True, eq=False)
class Column:
    """A column that both tables have. It goes by the source's name."""

    source: Operand
    target: Operand
    forms: Forms

    @property
    def name(self) -> str:
        return self.source.name


@dataclass(frozen=True)
class Alignment:
    shared: Mapping[str, str]  # the source's name to the target's
    only_in_source: list[str]
    only_in_target: list[str]


def listed(names: Names, *tables: Table) -> list[str]:
    """Column names, given one by one or with commas between those that have none themselves."""
    items = [names] if isinstance(names, str) else list(names or ())
    whole = {item for item in items if any(table.find(item) for table in tables)}
    parts = ([item] if item in whole else map(str.strip, item.split(",")) for item in items)
    return list(dict.fromkeys(name for part in parts for name in part))


def align(
    source: Table, target: Table, ignore: Names, rename: Mapping[str, str] | None
) -> Alignment:
    """Pairs columns as `rename` says, and the rest by name, in any order or letter case."""
    pairs = {source.column(own): target.column(other) for own, other in (rename or {}).items()}
    if len(set(pairs.values())) < len(pairs):
        raise UsageError("--rename gives two source columns the same target column.")
    taken = set(pairs.values())
    for name in sorted(source.columns, key=lambda name: name not in target.columns):
        if name not in pairs and (other := target.find(name)) and other not in taken:
            pairs[name] = other
            taken.add(other)
    ignored_source, ignored_target = set(), set()
    for name in listed(ignore, source, target):
        if not (source.find(name) or target.find(name)):
            known = dict.fromkeys([*source.columns, *target.columns])
            raise UsageError(f"--ignore: no column is named {name!r}. {suggestion(name, known)}")
        ignored_source.add(source.find(name))
        if not (source.find(name) and target.find(name) in taken):
            ignored_target.add(target.find(name))
    kept = [name for name in source.columns if name not in ignored_source]
    return Alignment(
        {name: pairs[name] for name in kept if name in pairs and pairs[name] not in ignored_target},
        [name for name in kept if name not in pairs],
        [name for name in target.columns if name not in taken | ignored_target],
    )


def shared_columns(
    con: DuckDBPyConnection,
    source: Table,
    target: Table,
    pairs: Mapping[str, str],
    tidy: Form = unchanged,
) -> list[Column]:
    if not pairs:
        raise UsageError(
            f"{source.label} and {target.label} have no column in common to compare. "
            "Pair their columns with --rename SOURCE=TARGET."
        )
    own = column_operands(con, source, pairs, tidy)
    other = column_operands(con, target, pairs.values(), tidy)
    try:
        return [
            Column(own[first], other[second], equal_forms(own[first], other[second]))
            for first, second in pairs.items()
        ]
    except IncomparableError as error:
        raise IncomparableError(f"{error} Leave the column out with --ignore.") from None


def tidying(ignore_case: bool, ignore_spaces: bool) -> Form:
    """Ignoring spaces drops those at the ends of a text, and counts a run of them as one."""

    def tidy(sql: str) -> str:
        if ignore_spaces:
            sql = rf"trim(regexp_replace({sql}, '[\s\pZ]+', ' ', 'g'))"
        return f"lower({sql})" if ignore_case else sql

    return tidy


def unused_name(name: str, taken: Iterable[str]) -> str:
    """`name`, with as many underscores after it as set it apart from `taken`."""
    folded = {each.casefold() for each in taken}
    while name.casefold() in folded:
        name += "_"
    return name
