"""The ways in which people write numbers, booleans and dates, the usual ones first.

A leading zero, a plus sign or a bare exponent (`12E3`) marks an identifier, and `NO` is a
country, so none of those is a spelling of anything but text.
"""

import re
from dataclasses import dataclass, replace

from sqlssj.errors import UsageError
from sqlssj.quoting import literal
from sqlssj.tables.inputs import Input


@dataclass(frozen=True)
class Spelling:
    kind: str  # a SQL type, or "exact" for the integer or decimal that the digits need
    pattern: str  # valid for both Python and DuckDB
    standard: str = "{}"  # SQL that rewrites the text `{}` into a form that DuckDB casts
    convention: str | None = None  # "decimal ." or "decimal ,"; "order d" or "order m"
    option: str = ""  # the override that picks this spelling
    usual: bool = False  # it wins where nothing speaks for its rival
    unsure: bool = False  # it is never taken unless asked for

    def rivals(self, other: "Spelling") -> bool:
        """Whether a text that fits both may mean two values."""
        if self.convention is None or other.convention in (None, self.convention):
            return False
        return self.convention.split()[0] == str(other.convention).split()[0]


_WHOLE = r"-?(?:0|[1-9][0-9]*)"
INTEGER = Spelling("BIGINT", _WHOLE)
_GROUPED = "[-\u2212]?(?:0|[1-9][0-9]{0,2}(?:%s[0-9]{3})*|[1-9][0-9]*)"
_SPACES = "[ '\u00a0\u202f\u2019]"
_FLOAT = rf"{_WHOLE}(?:%s[0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+][0-9]+)?|-?(?:NaN|nan|inf|Inf|Infinity)"
_TIME = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6}0*)?)?"
_ISO = r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}"
_CLOCKS = (" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_FIELDS = {"%d": "[0-9]{1,2}", "%m": "[0-9]{1,2}", "%Y": "[0-9]{4}", "%y": "[0-9]{2}",
           "%b": "[A-Za-z]{3}", "%B": "[A-Za-z]{3,9}"}  # fmt: skip
_DATE_FORMAT = re.compile(r"(?:[^%{}]*%[dmbBYy]){2,3}[^%{}]*")
_DATE_FORMATS = (
    "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y.%m.%d",
    "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y",
    "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y",
)  # fmt: skip


def spellings(options: Input) -> list[Spelling]:
    """Those that the overrides leave open."""
    if options.decimal not in (None, ".", ","):
        raise UsageError(f"The decimal mark must be . or , and not {options.decimal!r}.")
    numbers = [s for mark in options.decimal or ".," for s in _numbers(mark)]
    if options.date_format is not None and not _DATE_FORMAT.fullmatch(options.date_format):
        raise UsageError(
            "The date_format takes %d, %m, %b, %B, %Y and %y, as in %d/%m/%Y, and no time of "
            f"day: not {options.date_format!r}."
        )
    if options.date_format is None:
        dates = [each for form in _DATE_FORMATS for each in _dates(form)]
    else:
        dates = [replace(each, unsure=False) for each in _dates(options.date_format)]
    return [
        *(dates if options.date_format else ()),  # 20240131 is then no number
        INTEGER,
        *sorted(numbers, key=lambda each: each.kind == "DOUBLE"),
        Spelling("BOOLEAN", "true|false|True|False|TRUE|FALSE"),
        Spelling("DATE", _ISO),
        Spelling("TIMESTAMP", rf"{_ISO}(?:[ T]{_TIME})?"),
        Spelling(
            "TIMESTAMPTZ", rf"{_ISO}(?:[ T]{_TIME}(?:Z| UTC|[-+][0-9]{{2}}:?(?:[0-9]{{2}})?)?)?"
        ),
        Spelling("TIME", r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?"),
        *(() if options.date_format else dates),
    ]


def _numbers(mark: str) -> list[Spelling]:
    point = re.escape(mark)
    group = {".": ",", ",": "."}[mark]
    pointed = "{}" if mark == "." else "replace({}, ',', '.')"
    signed = "replace({}, '\u2212', '-')"  # the typographer's minus
    ungrouped = pointed.replace("{}", f"regexp_replace({signed}, '[^-0-9{mark}]', '', 'g')")
    plain = Spelling(
        "exact", rf"{_WHOLE}(?:{point}[0-9]+)?", pointed, f"decimal {mark}", f"decimal={mark}",
        usual=mark == ".",
    )  # fmt: skip
    grouped = _GROUPED % f"(?:{re.escape(group)}|{_SPACES})" + f"(?:{point}[0-9]+)?"
    return [
        plain,
        replace(plain, pattern=grouped, standard=ungrouped, usual=False),
        replace(plain, kind="DOUBLE", pattern=_FLOAT % point),
    ]


def _dates(form: str) -> list[Spelling]:
    parts = re.split("(%.)", form)
    pattern = "".join(_FIELDS.get(p, re.escape(p)) for p in parts)
    date = Spelling(
        "DATE",
        pattern,
        f"strptime({{}}, {literal(form)})",
        convention=f"order {form[1]}" if form.startswith(("%d", "%m")) and "%m" in form else None,
        option=f"date_format={form}",
        unsure="%y" in form,  # 01/02/24 may also be a day in 2001, or in 1924
    )
    forms = [form, *(form + clock for clock in _CLOCKS)]
    timed = rf"{pattern}(?: {_TIME}(?: [AaPp][Mm])?)?"
    standard = f"strptime({{}}, {literal(forms)})"
    return [date, replace(date, kind="TIMESTAMP", pattern=timed, standard=standard)]
