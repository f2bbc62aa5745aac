"""Shows results: rows on stdout, everything else on stderr. Users' text stays text."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from sqlssj.cli.options import Common

if TYPE_CHECKING:
    from sqlssj.engine.result import Result
    from sqlssj.engine.stats import Stats, Traffic

SCREEN_ROWS = 40
_CELL_CHARACTERS = 200
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER_TYPE = re.compile(r".*INT(EGER)?|DOUBLE|FLOAT|DECIMAL.*\)")


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot drive the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def on_screen(common: Common) -> bool:
    """Whether rows will be drawn as a table for a person to read."""
    return sys.stdout.isatty() and not (common.output or common.parts or common.json or common.sql)


def show(result: "Result", common: Common, count: bool = False) -> None:
    """Sends the rows where the common options say."""
    if common.sql:
        sys.stdout.write(printable(result.sql) if sys.stdout.isatty() else result.sql)
    elif common.parts:
        result.write_parts(common.parts)
        note(f"Wrote {common.parts}.")
    elif common.output:
        rows = result.write(common.output)
        note(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {common.output}.")
        if count:
            print(rows)
    elif count:
        print(result.count())
    elif on_screen(common):
        show_head(result)
    else:
        stream(result, ".json" if common.json else ".csv")
    if common.stats:
        show_stats(result.stats)


def stream(result: "Result", extension: str) -> None:
    """Prints what `result.write` puts in such a file; on a failure, nothing."""
    with tempfile.TemporaryDirectory(prefix="sqlssj-") as folder:
        file = Path(folder, f"rows{extension}")
        result.write(file)
        sys.stdout.flush()
        if extension == ".json" and sys.stdout.isatty():
            with file.open(encoding="utf-8") as lines:
                sys.stdout.writelines(_CONTROL.sub(_escaped, line) for line in lines)
            return
        with file.open("rb") as rows:
            shutil.copyfileobj(rows, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _escaped(found: re.Match[str]) -> str:
    """A control character as JSON spells it. A bare tab is only ever indentation."""
    return found[0] if found[0] == "\t" else f"\\u{ord(found[0]):04x}"


def show_head(result: "Result") -> None:
    columns, rows = result.head(SCREEN_ROWS + 1)
    numeric = [name for name, kind in columns if _NUMBER_TYPE.fullmatch(kind)]
    show_table([name for name, _ in columns], rows[:SCREEN_ROWS], numeric)
    if len(rows) > SCREEN_ROWS:
        note(f"First {SCREEN_ROWS} of {result.count():,} rows. For all, pipe them or use -o FILE.")
    elif not rows:
        note("No rows.")


def show_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    numeric: Sequence[str] = (),
    file: TextIO | None = None,
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        text = "" if value is None else str(value)
        cut = text[:_CELL_CHARACTERS] + "…" * (len(text) > _CELL_CHARACTERS)
        return Text(printable(cut).replace("\n", "\\n"))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        table.add_column(
            cell(name), justify="right" if name in numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(cell, row))
    file = file or sys.stdout
    Console(file=file, width=None if file.isatty() else 1000).print(table)


def show_stats(stats: "Stats") -> None:
    for name, value in stats.plan.items():
        note(f"{name}: {value:,}" if type(value) is int else f"{name}: {value}")
    workers = sorted({count for step in stats.steps for count in step.traffic})
    columns = ["step", "rows", "bytes", "seconds", "spilled"]
    rows = [
        [s.step, *map(_number, (s.rows, s.bytes)), f"{s.seconds:.3f}", _number(s.spilled_bytes)]
        for s in stats.steps
    ]
    show_table(columns, rows, numeric=columns[1:], file=sys.stderr)
    columns = ["step", "plan", "tasks", "shuffled rows", "shuffled bytes", "broadcast bytes"]
    columns += ["replication", "heaviest / mean"]
    for count in workers:
        note(f"\nBetween {count:,} workers:")
        moves = [(step.step, step.traffic[count]) for step in stats.steps if count in step.traffic]
        rows = [[name, move.plan, *_traffic(move)] for name, move in moves]
        rows.append(["total", "", *_traffic(stats.traffic(count))])
        show_table(columns, rows, numeric=columns[2:], file=sys.stderr)


def _traffic(move: "Traffic") -> list[str]:
    amounts = (move.partitions, move.shuffled_rows, move.shuffled_bytes, move.broadcast_bytes)
    ratios = (move.replication, move.heaviest)
    return [*map(_number, amounts), *("" if each is None else f"{each:.2f}" for each in ratios)]


def _number(value: int | None) -> str:
    return "" if value is None else f"{value:,}"
