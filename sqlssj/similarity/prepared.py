"""`sqlssj.prepare`."""

import logging
import os
from pathlib import Path
from typing import Unpack

from sqlssj.engine.options import RunOptions
from sqlssj.engine.run import Run
from sqlssj.similarity.collection import rank_records
from sqlssj.similarity.inputs import open_inputs
from sqlssj.similarity.sides import Columns, Wanted
from sqlssj.similarity.stored import FORMAT, store
from sqlssj.tables.inputs import Source

log = logging.getLogger("sqlssj")


def prepare(
    table: Source,
    output: str | os.PathLike[str],
    *,
    on: Columns = None,
    tokens: str | None = None,
    id: str | None = None,
    block: Columns = None,
    keep: Columns = None,
    keep_case: bool = False,
    fold_accents: bool = False,
    replace: bool = False,
    **options: Unpack[RunOptions],
) -> Path:
    """Stores the work that no threshold or measure bears on, and gives the folder.

    `join` takes the folder in place of the table, on either side.
    """
    with FORMAT.writing(output, replace) as draft, Run(**options) as run:
        given = [(table, Wanted(on, id, block, keep))]
        inputs = open_inputs(
            run, given, tokens=tokens, keep_case=keep_case, fold_accents=fold_accents
        )
        run.set(two_tables=False)
        rank_records(run, inputs, to_store=True)
        store(run, draft, inputs.sides[0], inputs.tokeniser)
        run.close()
    log.info("Prepared %s records in %s.", f"{inputs.sides[0].records:,}", output)
    return Path(output)
