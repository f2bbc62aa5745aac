"""The three choices that make a store's layout."""

from dataclasses import dataclass
from itertools import product

from sqlssj.errors import UsageError, suggestion

SCHEMAS = ("st", "vt", "pt")
PARTITIONS = ("horizontal", "subject", "predicate")
FORMATS = ("parquet", "orc", "csv", "avro", "hive")


@dataclass(frozen=True)
class Layout:
    schema: str = "st"
    partition: str = "predicate"
    format: str = "parquet"

    def __post_init__(self) -> None:
        for option, known in [("schema", SCHEMAS), ("partition", PARTITIONS), ("format", FORMATS)]:
            if (given := getattr(self, option)) not in known:
                raise UsageError(f"Unknown {option} {given!r}. {suggestion(str(given), known)}")

    def changed(self, schema: str | None, partition: str | None, format: str | None) -> "Layout":
        """With those choices that are given, in any letter case."""
        choices = schema or self.schema, partition or self.partition, format or self.format
        return Layout(*map(str.lower, choices))

    def __str__(self) -> str:
        return f"{self.schema}-{self.partition}-{self.format}"


LAYOUTS = tuple(Layout(*each) for each in product(SCHEMAS, PARTITIONS, FORMATS))
