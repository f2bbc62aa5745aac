"""`sqlssj join`, `dedupe`, `prepare` and `compare-algorithms`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sqlssj
from sqlssj.cli.options import Common, new_app, with_common
from sqlssj.cli.render import on_screen, show, show_stats, show_table

if TYPE_CHECKING:
    from sqlssj.engine.result import Result

app = new_app()

_BAR_CHARACTERS = 40

Table = Annotated[str, Argument(metavar="TABLE", help="A table's file, folder or glob.")]
Left = Annotated[str, Argument(metavar="LEFT", help="A table, or a prepared folder.")]
Right = Annotated[
    str | None,
    Argument(metavar="[RIGHT]", help="A second one. Without it, LEFT is joined with itself."),
]
On = Annotated[
    list[str] | None, Option(metavar="COL", help="The column to compare. Repeat to pool.")
]
RightOn = Annotated[list[str] | None, Option(metavar="COL", help="Default: as --on.")]
Id = Annotated[str | None, Option(metavar="COL", help="A unique column. Default: the row number.")]
Block = Annotated[list[str] | None, Option(metavar="COL", help="Match only within equal values.")]
RightBlock = Annotated[list[str] | None, Option(metavar="COL", help="Default: as --block.")]
Keep = Annotated[list[str] | None, Option(metavar="COL", help="Carry a column into the result.")]
Measure = Annotated[
    str, Option(metavar="NAME", help="jaccard, cosine, dice, overlap or containment.")
]
Tokens = Annotated[
    str | None, Option(metavar="HOW", help="words (the default), whitespace, qgram:N or split:SEP.")
]
KeepCase = Annotated[bool, Option("--keep-case", help="Tell upper from lower case.")]
FoldAccents = Annotated[bool, Option("--fold-accents", help="Treat é as e.")]
Weights = Annotated[str | None, Option(metavar="idf", help="Let rare tokens count for more.")]
ShowText = Annotated[
    bool, Option("--show-text", help="Add the compared columns, as on a terminal.")
]
Count = Annotated[bool, Option("--count", help="Print the number of rows.")]


@app.command()
@with_common()
def join(
    left: Left,
    common: Common,
    right: Right = None,
    on: On = None,
    threshold: Annotated[
        str | None,
        Option("--threshold", "-t", metavar="T", help="The least similarity, such as 0.8."),
    ] = None,
    measure: Measure = "jaccard",
    tokens: Tokens = None,
    right_on: RightOn = None,
    id: Id = None,
    right_id: Annotated[str | None, Option(metavar="COL", help="Default: as --id.")] = None,
    block: Block = None,
    right_block: RightBlock = None,
    keep: Keep = None,
    show_text: ShowText = False,
    keep_case: KeepCase = False,
    fold_accents: FoldAccents = False,
    weights: Weights = None,
    top_k: Annotated[
        int | None, Option(metavar="K", help="Each left record's K best matches.")
    ] = None,
    sweep: Annotated[
        bool, Option("--sweep", help="Count pairs at each threshold from T up.")
    ] = False,
    algorithm: Annotated[
        str, Option(metavar="NAME", help="auto, vj, gj, fs, mg, mj, ff, vs, cj, mr, s2 or rf.")
    ] = "auto",
    sort: Annotated[
        bool | None, Option(help="Best pairs first. Default: on a terminal, and for small inputs.")
    ] = None,
    count: Count = False,
) -> None:
    """Find every pair of similar records, exactly."""
    screen = on_screen(common) and not count
    result = sqlssj.join(
        **common.inputs(left=left, right=right),
        on=on, threshold=threshold, measure=measure, tokens=tokens, right_on=right_on, id=id,
        right_id=right_id, block=block, right_block=right_block, keep=keep,
        show_text=show_text or screen, keep_case=keep_case, fold_accents=fold_accents,
        weights=weights, top_k=top_k, sweep=sweep, algorithm=algorithm,
        sort=True if sort is None and screen else sort, **common.run_options(),
    )  # fmt: skip
    if sweep and screen:
        _show_histogram(result, common)
    else:
        show(result, common, count)


@app.command()
@with_common()
def dedupe(
    table: Table,
    threshold: Annotated[
        str, Option("--threshold", "-t", metavar="T", help="The least similarity, such as 0.8.")
    ],
    common: Common,
    on: On = None,
    measure: Annotated[
        str, Option(metavar="NAME", help="jaccard, cosine, dice or overlap.")
    ] = "jaccard",
    tokens: Tokens = None,
    id: Id = None,
    block: Block = None,
    keep: Keep = None,
    show_text: ShowText = False,
    keep_case: KeepCase = False,
    fold_accents: FoldAccents = False,
    weights: Weights = None,
    keep_by: Annotated[
        list[str] | None,
        Option(
            metavar="COL[:HOW]",
            help="Keep the row with the max (default), min, longest or shortest value.",
        ),
    ] = None,
    remove: Annotated[bool, Option("--remove", help="Give the input less its duplicates.")] = False,
    count: Count = False,
) -> None:
    """Cluster near-duplicate records, or remove them."""
    result = sqlssj.dedupe(
        **common.inputs(table=table),
        on=on, threshold=threshold, measure=measure, tokens=tokens, id=id, block=block, keep=keep,
        show_text=show_text or on_screen(common), keep_case=keep_case, fold_accents=fold_accents,
        weights=weights, keep_by=keep_by, remove=remove, **common.run_options(),
    )  # fmt: skip
    show(result, common, count)


@app.command()
@with_common(without=["output", "json", "sql", "stage", "stats", "workers"])
def prepare(
    table: Table,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    common: Common,
    on: On = None,
    tokens: Tokens = None,
    id: Id = None,
    block: Block = None,
    keep: Keep = None,
    keep_case: KeepCase = False,
    fold_accents: FoldAccents = False,
    replace: Annotated[
        bool, Option("--replace", help="Replace an earlier prepared folder.")
    ] = False,
) -> None:
    """Store a table's tokens, order and bitmaps, for quick joins and searches."""
    sqlssj.prepare(
        **common.inputs(table=table),
        output=output, on=on, tokens=tokens, id=id, block=block, keep=keep, keep_case=keep_case,
        fold_accents=fold_accents, replace=replace, **common.run_options(),
    )  # fmt: skip


@app.command()
@with_common(without=["sql", "stage", "stats", "workers", "engine", "master"])
def compare_algorithms(
    left: Left,
    common: Common,
    right: Right = None,
    on: On = None,
    threshold: Annotated[
        list[str] | None,
        Option("--threshold", "-t", metavar="T,...", help="Default: 0.9,0.7,0.5."),
    ] = None,
    measure: Measure = "jaccard",
    tokens: Tokens = None,
    right_on: RightOn = None,
    block: Block = None,
    right_block: RightBlock = None,
    keep_case: KeepCase = False,
    fold_accents: FoldAccents = False,
    algorithm: Annotated[list[str] | None, Option(metavar="NAME,...", help="Default: all.")] = None,
    workers: Annotated[
        list[int] | None, Option(metavar="N", help="The cluster size to model. Default: 16.")
    ] = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For each run.")] = 10,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with plots.")
    ] = None,
) -> None:
    """Time the join algorithms on your data, and model them on a cluster."""
    options = common.run_options()
    options.update({"workers": workers or None, "time_limit": time_limit})
    result = sqlssj.compare_algorithms(
        **common.inputs(left=left, right=right),
        on=on, threshold=_split(threshold), measure=measure, tokens=tokens, right_on=right_on,
        block=block, right_block=right_block, keep_case=keep_case, fold_accents=fold_accents,
        algorithm=_split(algorithm), report=report, **options,
    )  # fmt: skip
    if on_screen(common):
        columns, rows = result.head(result.count())
        names = [name.replace("_", " ") for name, _ in columns]
        show_table(names, rows, numeric=names[1:3] + names[4:])
    else:
        show(result, common)


def _split(values: list[str] | None) -> list[str]:
    return [each.strip() for value in values or () for each in value.split(",")]


def _show_histogram(result: "Result", common: Common) -> None:
    """A bar shows the pairs from its threshold up to the next."""
    _, rows = result.head(result.count())
    totals = [int(pairs or 0) for _, pairs in rows]
    own = [total - higher for total, higher in zip(totals, [*totals[1:], 0], strict=True)]
    bars = ["█" * -(-_BAR_CHARACTERS * pairs // max(*own, 1)) for pairs in own]
    columns = ["threshold", "pairs at or above", "pairs up to the next", ""]
    cells = zip((row[0] for row in rows), totals, own, bars, strict=True)
    show_table(columns, [(t, f"{a:,}", f"{b:,}", bar) for t, a, b, bar in cells], columns[:3])
    if common.stats:
        show_stats(result.stats)
