"""What matches what? Similarity joins, table checks, SPARQL and random walks as DuckDB SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from sqlssj.engine.result import Result as Result
    from sqlssj.engine.user_sql import sql as sql
    from sqlssj.errors import InputError as InputError
    from sqlssj.errors import ResourceError as ResourceError
    from sqlssj.errors import SqlssjError as SqlssjError
    from sqlssj.errors import UsageError as UsageError
    from sqlssj.similarity.joins import join as join
    from sqlssj.tables.inputs import Input as Input

# Each name is imported on first use, so that a command pays only for the libraries it needs.
_HOMES = {
    "Input": "tables.inputs",
    "InputError": "errors",
    "ResourceError": "errors",
    "Result": "engine.result",
    "SqlssjError": "errors",
    "UsageError": "errors",
    "join": "similarity.joins",
    "sql": "engine.user_sql",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sqlssj' has no attribute {name!r}")
    return getattr(import_module(f"sqlssj.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
