"""How users name sizes, layouts and queries."""

import re
from collections.abc import Sequence
from decimal import Decimal

from sqlssj.errors import UsageError, suggestion

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


def chosen(wanted: str | Sequence[str] | None, known: Sequence[str], kind: str) -> list[str]:
    """Those of `known` that are wanted, or all if none is. An item may be a list such as `a,b`."""
    names = set()
    for item in [wanted] if isinstance(wanted, str) else wanted or ():
        for name in [item] if item in known else map(str.strip, item.split(",")):
            if name.lower() not in map(str.lower, known):
                raise UsageError(f"There is no {kind} {name!r}. {suggestion(name, known)}")
            names.add(name.lower())
    return [each for each in known if each.lower() in names or not names]


def parsed_size(text: str) -> int | None:
    """The whole number that `50k`, `1.5M`, `1e6` or `1,000` stands for."""
    plain = re.sub(r"(?<=\d)[,_ ](?=\d{3}(?!\d))", "", text.strip().lower())
    size = re.fullmatch(r"(\d{1,20}(?:\.\d+)?(?:e\d\d?)?) ?([kmb]?)", plain)
    if size is None or re.fullmatch(r"\d+\.\d{3}", plain):  # 50.000 is 50 or 50,000
        return None
    number = Decimal(size[1]) * _UNITS[size[2]]
    return int(number) if number == int(number) else None


def size_name(number: float) -> str:
    """A number to three digits, as `50k` or `1.25M`."""
    rounded = float(f"{number:.3g}")
    unit = max(
        (each for each in _UNITS if _UNITS[each] <= rounded), key=_UNITS.__getitem__, default=""
    )
    return f"{rounded / _UNITS[unit]:g}{unit if unit == 'k' else unit.upper()}"
