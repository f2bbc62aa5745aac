"""The command line. A command parses options, calls one public function and shows the result."""

import logging
import signal
import sys
from typing import Annotated

import typer

import sqlssj
from sqlssj.cli import checks, graph, lab, rdf, similarity, sql
from sqlssj.cli.options import new_app
from sqlssj.cli.render import note
from sqlssj.errors import SqlssjError

app = new_app(help=sqlssj.__doc__, add_completion=True)
for commands in (similarity, checks, sql):
    app.add_typer(commands.app)
rdf.app.add_typer(lab.app)
app.add_typer(rdf.app, name="rdf")
app.add_typer(graph.app, name="graph")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sqlssj {sqlssj.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 when a check fails, and 2 on bad usage or input."""
    log, notes = logging.getLogger("sqlssj"), _Notes()
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    # As an exception, a request to stop removes scratch files on its way out.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="sqlssj")
    except SqlssjError as error:
        note(f"Error: {error}")
        sys.exit(2)
    finally:
        signal.signal(signal.SIGTERM, earlier)
        log.removeHandler(notes)
