"""The SQL that turns a row's columns into one list of tokens."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sqlssj.errors import UsageError
from sqlssj.quoting import literal

_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Tokeniser:
    tokens: str = "words"
    keep_case: bool = False
    fold_accents: bool = False

    def __post_init__(self) -> None:
        self._of_text("")

    def cleaned(self, columns: Mapping[str, str]) -> str:
        """A select list in which the text among `columns` (name to type) is ready to be cut."""
        spaced = "single_spaced" * self.tokens.startswith("qgram")
        items = ", ".join(
            f"{spaced}(normalised({name}::VARCHAR)) AS {name}"
            for name, kind in columns.items()
            if not is_list(kind)
        )
        return f"* REPLACE ({items})" if items else "*"

    def pooled(self, columns: Mapping[str, str], as_text: bool) -> str:
        """The tokens of the cleaned `columns`. Lists keep their type unless `as_text`."""
        lists = [
            f"list_filter({name}{'::VARCHAR[]' * as_text}, lambda token: token IS NOT NULL)"
            if is_list(kind)
            else self._of_text(name)
            for name, kind in columns.items()
        ]
        return lists[0] if len(lists) == 1 else f"list_concat({', '.join(lists)})"

    def _of_text(self, text: str) -> str:
        kind, _, detail = self.tokens.partition(":")
        if self.tokens in ("words", "whitespace"):
            return f"{kind}({text})"
        if kind == "qgram" and re.fullmatch("[1-9][0-9]?", detail):
            return f"qgrams({text}, {detail})"
        if kind == "split" and detail:
            separator = literal(_NAMED_SEPARATORS.get(detail, detail))
            return f"split_at({text}, normalised({separator}))"
        raise UsageError(
            "--tokens takes words, whitespace, qgram:N (N from 1 to 99) or split:SEPARATOR, "
            f"not {self.tokens!r}."
        )


def is_list(kind: str) -> bool:
    return kind.endswith("]")
