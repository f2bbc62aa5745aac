"""The prepared folder: a collection's rows, token order and sets, as Parquet."""

import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sqlssj.engine.result import Result
from sqlssj.engine.run import Run
from sqlssj.engine.steps import ANYHOW, WHOLE, Step
from sqlssj.errors import UsageError
from sqlssj.similarity.sides import Columns, Side, Wanted, listed
from sqlssj.similarity.sql_files import include
from sqlssj.similarity.tokens import Tokeniser
from sqlssj.tables.folders import Contents, FolderFormat
from sqlssj.tables.inputs import Source, as_input

FORMAT = FolderFormat("prepared collection", 1)


@dataclass(frozen=True)
class Stored:
    data: Path
    side: Side
    tokeniser: Tokeniser

    def column(self, name: str, among: dict[str, str]) -> str | None:
        return next((each for each in among if each.casefold() == name.strip().casefold()), None)

    def load_rows(self, run: Run, wanted: Wanted) -> Side:
        """Makes the rows readable. What is compared, and within which blocks, is fixed."""
        side = self.side
        if wanted.whole_rows or wanted.rank:
            raise UsageError(f"{side.label} is prepared. This needs the table that it came from.")
        self._agree("--on", wanted.on, list(side.on))
        self._agree("--id", wanted.id, listed(side.id))
        self._agree("--block", wanted.block, list(side.block))
        carried = side.on | side.block | side.kept
        names = (self.column(name, carried) for name in listed(wanted.keep))
        self.load(run, "rows", side.rows)
        return replace(side, kept={name: carried[name] for name in names if name})

    def load(self, run: Run, file: str, name: str) -> None:
        run.source(name, run.read(self.data / f"{file}.parquet", name))

    def load_sets(self, run: Run) -> None:
        self.load(run, "sets", "stored_file")
        run.set(stored_side=int(self.side.name == "right"))
        include(run, "stored_sets")

    def _agree(self, option: str, given: Columns, prepared: list[str]) -> None:
        folded = [name.strip().casefold() for name in listed(given)]
        if folded and folded != [name.casefold() for name in prepared]:
            how = f"with {option} {', '.join(prepared)}" if prepared else f"without {option}"
            raise UsageError(
                f"{self.side.label} was prepared {how}. Prepare it again to change that."
            )


def open_stored(source: Source, name: str) -> Stored | None:
    """The prepared collection that `source` names, if it names one."""
    path = as_input(source).source
    if not FORMAT.holds(path):
        return None
    contents = FORMAT.open(path)
    side = Side(name=name, label=os.fspath(path), **contents.facts["side"])
    return Stored(contents.data, side, Tokeniser(**contents.facts["tokeniser"]))


def store(run: Run, draft: Contents, side: Side, tokeniser: Tokeniser) -> None:
    """Writes the run's rows, `vocabulary` and `distinct_sets`."""
    include(run, "bitmap_word", "stored_bitmaps")
    sets = "SELECT list_min(records) AS stored_id, * EXCLUDE (side) FROM sets_with_bits"
    files = {
        "rows": Step("stored", f"FROM {side.rows}", {side.rows: ANYHOW}),
        "vocabulary": Step("stored", "FROM vocabulary", {"vocabulary": WHOLE}),
        "sets": Step("stored", sets, {"sets_with_bits": ANYHOW}),
    }
    for name, step in files.items():
        Result(run, step).write(draft.data / f"{name}.parquet")
    facts = {key: value for key, value in asdict(side).items() if key not in ("name", "label")}
    draft.facts.update(side=facts, tokeniser=asdict(tokeniser))
