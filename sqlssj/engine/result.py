"""The rows that a job gives back."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sqlssj.engine.run import Run
from sqlssj.engine.stats import Stats
from sqlssj.engine.steps import ANYHOW, WHOLE, Step
from sqlssj.tables.storable import storable
from sqlssj.tables.writing import write_table

if TYPE_CHECKING:
    import polars
    import pyarrow


class Result:
    """The rows of the last of `steps`, computed when asked for and streamed where they can be.

    `counting` holds steps that end in the number of rows, for a job that knows it without
    making them.
    """

    def __init__(self, run: Run, *steps: Step, counting: tuple[Step, ...] = ()) -> None:
        self._run = run
        self._steps = steps
        self._counting = counting

    def arrow(self) -> "pyarrow.Table":
        """All rows as an Arrow table."""
        con = self._run.con
        return self._run.evaluate(self._steps, lambda sql: con.sql(sql).to_arrow_table(), len)

    def pl(self) -> "polars.DataFrame":
        """All rows as a Polars frame. A type that Polars lacks, such as INTERVAL, comes as text."""
        import polars

        con = self._run.con

        def frame(select: str) -> polars.DataFrame:
            return polars.DataFrame(con.sql(storable(con, select, "polars")).to_arrow_table())

        return self._run.evaluate(self._steps, frame, len)

    def spark(self) -> Any:
        """All rows as a Spark DataFrame, which stays on the cluster that ran the job."""
        return self._run.dataframe(self._steps)

    def write(self, path: str | PathLike[str]) -> int:
        """Writes the rows in the format that the extension names, and gives their number.

        An earlier file stays whole unless the write succeeds.
        """
        database = self._run.database
        return self._run.evaluate(self._steps, lambda sql: write_table(database, sql, path), int)

    def write_parts(self, folder: str | PathLike[str]) -> None:
        """On Spark: has the tasks write the rows to a new folder of Parquet files."""
        frame = self.spark()

        from sqlssj.engine.spark.backend import spark_failures

        with spark_failures():
            frame.write.parquet(f"file:{Path(folder).absolute()}")

    def count(self) -> int:
        """The number of rows."""
        counting = self._counting
        if self._run.on_spark and not counting:
            counting = (*self._steps, *_counting_in_place(self._steps[-1].name))

        def count(select: str) -> int:
            sql = select if counting else f"SELECT count(*) FROM ({select}\n)"
            return int(self._run.con.execute(sql).fetchall()[0][0])

        return self._run.evaluate(counting or self._steps, count, int)

    def head(self, rows: int) -> tuple[list[tuple[str, str]], list[tuple[str | None, ...]]]:
        """The name and type of each column, and the first rows as text."""

        def head(select: str) -> tuple[list[tuple[str, str]], list[tuple[str | None, ...]]]:
            relation = self._run.con.sql(select)
            columns = list(zip(relation.columns, map(str, relation.types), strict=True))
            return columns, relation.limit(rows).select("CAST(COLUMNS(*) AS VARCHAR)").fetchall()

        steps, last = self._steps, self._steps[-1].name
        if self._run.on_spark:
            steps += (Step("first_rows", f"FROM {last} LIMIT {rows}", {last: ANYHOW}),)
        return self._run.evaluate(steps, head, lambda shown: len(shown[1]))

    @property
    def sql(self) -> str:
        """A standalone script that gives these rows in the stock `duckdb` shell."""
        return self._run.script(*self._steps)

    @property
    def stats(self) -> Stats:
        """The steps executed so far, and the planner's choices."""
        return self._run.stats

    def close(self) -> None:
        """Frees memory and scratch files now, rather than when the result is collected."""
        self._run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<sqlssj.Result of {self._steps[-1].name}: use .pl(), .write(path) or .count()>"


def _counting_in_place(table: str) -> tuple[Step, Step]:
    return (
        Step("partition_sizes", f"SELECT count(*) AS rows FROM {table}", {table: ANYHOW}),
        Step("row_count", "SELECT sum(rows) FROM partition_sizes", {"partition_sizes": WHOLE}),
    )
