"""The options that commands share, defined once."""

import inspect
import os
import signal
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from sqlssj.engine.options import RunOptions
from sqlssj.errors import UsageError, suggestion
from sqlssj.tables.inputs import Input

_OVERRIDES = [field.name for field in fields(Input) if field.kw_only]


@dataclass(frozen=True)
class Common:
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write here; the extension is the format."),
    ] = None
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False
    sql: Annotated[bool, Option("--sql", help="Print a script for the duckdb shell.")] = False
    stage: Annotated[
        Path | None,
        Option(metavar="DIR", help="With --sql: copy inputs that the shell cannot read here."),
    ] = None
    stats: Annotated[bool, Option("--stats", help="Show the plan and each step's cost.")] = False
    read: Annotated[
        list[str] | None,
        Option(
            metavar="[INPUT.]KEY=VALUE",
            help=f"Override a guess about the inputs, or one of them: {', '.join(_OVERRIDES)}.",
        ),
    ] = None
    threads: Annotated[int | None, Option(metavar="N", help="Default: all cores.")] = None
    memory: Annotated[
        str | None, Option(metavar="SIZE", help="Spill to disk past this, such as 4GB.")
    ] = None
    engine: Annotated[str, Option(metavar="NAME", help="Where steps run: local or spark.")] = (
        "local"
    )
    master: Annotated[
        str | None, Option(metavar="URL", help="With --engine spark: the cluster to use.")
    ] = None
    parts: Annotated[
        Path | None,
        Option(metavar="DIR", help="With --engine spark: tasks write Parquet to this new folder."),
    ] = None
    workers: Annotated[
        int | None,
        Option(metavar="N", help="With --stats: forecast what N workers would shuffle."),
    ] = None

    def run_options(self) -> RunOptions:
        if self.workers is not None and not self.stats and self.engine == "local":
            raise UsageError(
                "--workers forecasts the shuffle in the table of --stats. Add --stats."
            )
        if self.parts and (self.engine != "spark" or self.output or self.sql):
            raise UsageError("--parts needs --engine spark, and takes the place of -o and --sql.")
        if self.parts and self.parts.exists():
            raise UsageError(f"--parts names a new folder, but {self.parts} exists.")
        return RunOptions(
            threads=self.threads,
            memory=self.memory,
            engine=self.engine,
            master=self.master,
            workers=self.workers,
            stage=self.stage,
            stats=self.stats,
            progress=sys.stderr.isatty(),
        )

    def inputs(self, /, **paths: str | None) -> dict[str, Any]:
        """Each named path with its `--read` overrides; one that was not given stays None."""
        overrides: dict[str, dict[str, Any]] = {name: {} for name in paths}
        given = assignments(self.read, "--read")
        for key in sorted(given, key=lambda key: "." in key):  # one input's own come last, and win
            name, _, option = key.rpartition(".")
            option = option.replace("-", "_")
            if option not in _OVERRIDES:
                raise UsageError(f"--read has no key {option!r}. {suggestion(option, _OVERRIDES)}")
            if name and name not in paths:
                raise UsageError(f"--read: no input is named {name!r}. {suggestion(name, paths)}")
            value = int(given[key]) if option == "header" and given[key].isdecimal() else given[key]
            for each in [name] if name else paths:
                overrides[each][option] = value
        return {
            name: Input(path, **overrides[name]) if path and overrides[name] else path
            for name, path in paths.items()
        }


def new_app(help: str | None = None, add_completion: bool = False) -> typer.Typer:
    """Plain help starts faster than Rich's, which also swallows text in square brackets."""
    return typer.Typer(
        help=help,
        add_completion=add_completion,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def with_common(
    without: Collection[str] = (), writes_table: bool = True
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Turns a command's `common` parameter into the common options, less those in `without`.

    If `-o` names a table, its name is checked before the job starts.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != "common"]
        omitted = {*without, *(p.name for p in own)}
        if not writes_table or "output" in omitted:
            omitted.add("parts")
        if "engine" in without:
            omitted |= {"master", "parts", "workers"}
        shared = [p for p in inspect.signature(Common).parameters.values() if p.name not in omitted]

        @wraps(command)
        def expanded(**arguments: Any) -> None:
            common = Common(**{each.name: arguments.pop(each.name) for each in shared})
            if common.output and writes_table and not common.sql:
                from sqlssj.tables.writing import output_format

                output_format(common.output)
            try:
                try:
                    command(**arguments, common=common)
                finally:
                    sys.stdout.flush()
            except BrokenPipeError:
                # Typer would exit with 1, which here means that a check failed.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                raise typer.Exit(128 + signal.SIGPIPE) from None

        parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in own + shared]
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        expanded.__annotations__ = {each.name: each.annotation for each in parameters}
        return expanded

    return decorate


def assignments(items: Iterable[str] | None, option: str) -> dict[str, str]:
    """The pairs of a repeatable `NAME=VALUE` option."""
    pairs = {}
    for item in items or ():
        name, equals, value = item.partition("=")
        if not name or not equals:
            raise UsageError(f"{option} takes NAME=VALUE, not {item!r}.")
        if name in pairs:
            raise UsageError(f"{option} gives {name!r} twice. Keep one.")
        pairs[name] = value
    return pairs
