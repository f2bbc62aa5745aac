"""Writes docs/reference.md from the commands and functions. With `--check`, stale is a failure."""

import inspect
import sys
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import typer

import sqlssj
from sqlssj.cli import app
from sqlssj.cli.options import Common

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MARK = "<!-- `make reference` writes the rest of this page. -->\n"
COMMON = {field.name for field in fields(Common)}


def commands(group: Any, path: str) -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def options_table(options: list[Any]) -> str:
    def row(option: Any) -> str:
        names = ", ".join([*option.opts, *option.secondary_opts])
        usage = names if option.is_flag else f"{names} {option.metavar or 'VALUE'}"
        given = option.default not in (None, False, "") and not option.is_flag
        meaning = (option.help or "") + f" Default: {option.default}." * given
        cells = [f"`{usage}`", meaning + " Required." * option.required]
        return "| " + " | ".join(cell.strip().replace("|", "\\|") for cell in cells) + " |\n"

    return "| Option | Meaning |\n|---|---|\n" + "".join(map(row, options))


def summary(documented: object) -> str:
    return " ".join(inspect.getdoc(documented).split("\n\n")[0].split())


def sections() -> Iterator[str]:
    every = dict(commands(typer.main.get_command(app), "sqlssj"))
    common = {p.name: p for p in every["sqlssj join"].params if p.name in COMMON}
    yield f"## Common options\n\n{options_table(list(common.values()))}"
    yield "## Commands\n"
    for path, command in every.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p not in arguments]
        shared = [p for p in options if p.name in common and p.help == common[p.name].help]
        usage = " ".join([path, *(p.metavar or p.name.upper() for p in arguments)])
        yield f"### `{usage}`\n\n{inspect.cleandoc(command.help)}\n"
        if own := [p for p in options if p not in shared]:
            yield options_table(own)
        if shared:
            yield f"Common options: {', '.join(f'`{p.opts[0]}`' for p in shared)}.\n"
    summaries = (
        f"| `sqlssj.{name}` | {summary(getattr(sqlssj, name))} |\n" for name in sqlssj.__all__
    )
    yield f"## Python names\n\n| Name | Summary |\n|---|---|\n{''.join(summaries)}"


if __name__ == "__main__":
    old = PAGE.read_text(encoding="utf-8")
    new = "\n".join([old.partition(MARK)[0] + MARK, *sections()])
    if new != old and "--check" in sys.argv:
        sys.exit("docs/reference.md is out of date. Run `make reference`.")
    PAGE.write_text(new, encoding="utf-8")
