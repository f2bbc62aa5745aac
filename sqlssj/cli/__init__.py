"""The command line. A command parses options, calls one public function and shows the result."""

import logging
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

import sqlssj
from sqlssj.cli.options import new_app
from sqlssj.cli.render import note
from sqlssj.errors import SqlssjError

app = new_app(help=sqlssj.__doc__, add_completion=True)
for _module, _group in [
    ("similarity", None),
    ("checks", None),
    ("sql", None),
    ("rdf", "rdf"),
    ("graph", "graph"),
]:
    if os.path.exists(f"{os.path.dirname(__file__)}/{_module}.py"):
        app.add_typer(import_module(f"sqlssj.cli.{_module}").app, name=_group)
        if _module == "rdf" and os.path.exists(f"{os.path.dirname(__file__)}/lab.py"):
            import_module("sqlssj.cli.rdf").app.add_typer(import_module("sqlssj.cli.lab").app)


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
