"""`sqlssj sql`."""

from typing import Annotated

from typer import Argument, Option

import sqlssj
from sqlssj.cli.options import Common, assignments, new_app, with_common
from sqlssj.cli.render import show

app = new_app()


@app.command()
@with_common(without=["engine"])
def sql(
    query: Annotated[
        str, Argument(metavar="FILE_OR_TEXT", help="A SQL file, SQL, or - for stdin.")
    ],
    common: Common,
    table: Annotated[
        list[str] | None, Option(metavar="NAME=PATH", help="A table that the SQL can read.")
    ] = None,
    set: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A value for getvariable().")
    ] = None,
    count: Annotated[bool, Option("--count", help="Print the number of rows.")] = False,
) -> None:
    """Run DuckDB SQL over tables in any supported format."""
    from sqlssj.engine.user_sql import variable_value

    tables = common.inputs(**assignments(table, "--table"))
    variables = {name: variable_value(text) for name, text in assignments(set, "--set").items()}
    show(sqlssj.sql(query, table=tables, set=variables, **common.run_options()), common, count)
