"""The answer to a SPARQL query, in every form that it can be read."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlssj.engine.result import Result
from sqlssj.engine.steps import Step
from sqlssj.errors import InputError, UsageError
from sqlssj.sparql import outputs
from sqlssj.sparql.query import Solutions
from sqlssj.sparql.terms import NUMBERS
from sqlssj.store.bindings import as_rdflib
from sqlssj.store.columns import read_as_ids, typed_steps
from sqlssj.store.costs import Cost, measure
from sqlssj.store.execution import Execution
from sqlssj.tables.atomic import check_destination, replacing
from sqlssj.tables.formats import FORMATS, extension
from sqlssj.tables.writing import output_format, write_table

if TYPE_CHECKING:
    import polars
    import pyarrow
    import rdflib
    from rdflib.term import Identifier

SOLUTION_FORMATS = {
    "json": "json",
    "srj": "json",
    "xml": "xml",
    "srx": "xml",
    "csv": "csv",
    "tsv": "tsv",
}
GRAPH_FORMATS = {
    "nt": "nt", "ttl": "ttl", "turtle": "ttl", "xml": "rdf", "rdf": "rdf", "json": "jsonld",
    "jsonld": "jsonld", "csv": "csv", "tsv": "tsv",
}  # fmt: skip
_BATCH_ROWS = 20_000


class QueryResult(Result):
    """`form` is SELECT, ASK, CONSTRUCT or DESCRIBE, and `variables` names the columns.

    A graph has the columns `subject`, `predicate` and `object`; ASK has one row of `boolean`.
    """

    def __init__(self, execution: Execution, solutions: Solutions) -> None:
        super().__init__(execution.run)
        self.form = solutions.form
        self.variables = solutions.variables
        self._execution = execution
        self._solutions = solutions

    @property
    def is_graph(self) -> bool:
        return self.form in ("CONSTRUCT", "DESCRIBE")

    def pl(self, terms: bool = False) -> "polars.DataFrame":
        """All rows. A column is of numbers, dates or booleans if all its values are, else text.

        With `terms`, every value is in N-Triples syntax, which keeps its kind and tag.
        """
        import polars

        as_ids = {} if terms else read_as_ids(self._solutions)
        if terms:
            steps = outputs.ending(self._solutions, outputs.ntriples_texts)
        else:
            steps = typed_steps(self._execution, self._solutions, as_ids)
        con = self._run.con
        frame = self._execution.evaluate(steps, lambda sql: polars.DataFrame(con.sql(sql)), len)
        if not self.variables:
            return frame.drop(frame.columns)
        columns = dict(zip(self.variables, frame.get_columns(), strict=True))
        if as_ids:
            with (snapshot := self._execution.snapshot).reading():
                texts = snapshot.texts([columns[name] for name in as_ids])
            for (name, kind), text in zip(as_ids.items(), texts, strict=True):
                columns[name] = text.cast(polars.Int64) if kind == "BIGINT" else text
        return polars.DataFrame(columns)

    def arrow(self) -> "pyarrow.Table":
        return self.pl().to_arrow()

    def spark(self) -> Any:
        return self._execution.dataframe(typed_steps(self._execution, self._solutions))

    def rows(self) -> list[tuple["Identifier | None", ...]]:
        """All rows as rdflib terms, with None where a variable is unbound."""
        starts = range(0, 3 * len(self.variables), 3)
        return [
            tuple(None if row[at + 1] is None else as_rdflib(*row[at : at + 3]) for at in starts)
            for row in self._fetch(outputs.ending(self._solutions, outputs.facets))
        ]

    def graph(self) -> "rdflib.Graph":
        """The triples of a CONSTRUCT or DESCRIBE."""
        import rdflib

        if not self.is_graph:
            raise UsageError(f"{self.form} gives no graph. Use CONSTRUCT or DESCRIBE.")
        graph = rdflib.Graph()
        for triple in self.rows():
            graph.add(triple)  # type: ignore[arg-type]
        return graph

    def write(self, path: str | PathLike[str], results: str | None = None) -> int:
        """Writes the rows as `results` or else the extension says, and gives their number.

        A file ending in .csv is a plain table; `results="csv"` is the W3C's, with CRLF.
        """
        formats = GRAPH_FORMATS if self.is_graph else SOLUTION_FORMATS
        name = (results or Path(path).suffix[1:]).lower()
        if results is None and (name == "csv" or name not in formats):
            return self._write_table(path, formats)
        if name not in formats:
            raise UsageError(
                f"{self.form} has no format {name!r}. Choose from: {', '.join(formats)}."
            )
        check_destination(path)
        with replacing(path) as draft:
            if formats[name] in ("ttl", "rdf", "jsonld"):
                return self._write_graph(draft, formats[name])
            return self._write_text(draft, formats[name])

    def count(self) -> int:
        return sum(count for (count,) in self._fetch(outputs.counting(self._solutions)))

    def head(self, rows: int) -> tuple[list[tuple[str, str]], list[tuple[str | None, ...]]]:
        def head(select: str) -> list[tuple[str | None, ...]]:
            return self._run.con.sql(select).limit(rows).fetchall()

        first = self._execution.evaluate(self._text_steps(), head, len)
        row = outputs.row_of(self._solutions, self._solutions.relation)
        columns = [
            (name, "DOUBLE" if value.kinds and value.kinds <= NUMBERS else "VARCHAR")
            for name, value in row.items()
        ]
        return columns, [each[: len(columns)] for each in first]

    @property
    def sql(self) -> str:
        return self._execution.script(self._text_steps())

    def cost(self) -> Cost:
        """Runs the query under DuckDB's profiler, and says what `pl` costs with nothing cached."""
        return measure(self._execution, self._solutions)

    def close(self) -> None:
        self._execution.close()

    def __bool__(self) -> bool:
        """An ASK's answer; for other forms, whether there is any row."""
        return (
            self._fetch(self._text_steps()) == [("true",)]
            if self.form == "ASK"
            else self.count() > 0
        )

    def __repr__(self) -> str:
        return f"<sqlssj result of {self.form}: use .pl(), .rows(), .write(path) or .count()>"

    def _text_steps(self) -> list[Step]:
        return outputs.ending(self._solutions, outputs.plain_texts)

    def _fetch(self, steps: list[Step]) -> list[tuple[Any, ...]]:
        return self._execution.evaluate(
            steps, lambda sql: self._run.con.execute(sql).fetchall(), len
        )

    def _write_table(self, path: str | PathLike[str], formats: dict[str, str]) -> int:
        if extension(Path(path)) not in FORMATS:
            endings = ", ".join(
                f".{name}" for name in [*formats, "parquet", "orc", "avro", "jsonl"]
            )
            raise UsageError(f"Cannot write {path}: end its name in one of {endings}.")
        as_text = output_format(path) in ("csv", "tsv")
        steps = self._text_steps() if as_text else typed_steps(self._execution, self._solutions)
        return self._execution.evaluate(
            steps, lambda sql: write_table(self._run.database, sql, path), int
        )

    def _write_text(self, path: Path, format: str) -> int:
        document = outputs.document(self._solutions, format)

        def write(select: str) -> int:
            rows, lines = 0, self._run.con.execute(select)
            with path.open("w", encoding="utf-8", newline="") as out:
                out.write(document.start)
                while batch := lines.fetchmany(_BATCH_ROWS):
                    out.write(document.between * (rows > 0))
                    out.write(document.between.join([line for (line,) in batch]))
                    rows += len(batch)
                out.write(document.end)
            return rows

        steps = outputs.ending(self._solutions, lambda row: {"line": document.line(row)})
        return self._execution.evaluate(steps, write, int)

    def _write_graph(self, path: Path, syntax: str) -> int:
        from pyoxigraph import RdfFormat, parse, serialize

        self._execution.keep_private()
        rows = self._write_text(lines := self._run.database.scratch_file("graph.nt"), "nt")
        try:
            serialize(
                parse(path=lines, format=RdfFormat.N_TRIPLES, lenient=True),
                path,
                RdfFormat.from_extension(syntax),
            )
        except (SyntaxError, ValueError) as error:
            raise InputError(
                f"The graph cannot be written as .{syntax} ({error}). Write .nt."
            ) from error
        return rows
