"""What matches what? Similarity joins, table checks, SPARQL and random walks as DuckDB SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from sqlssj.checks.accuracy.job import accuracy as accuracy
    from sqlssj.checks.diff.job import diff as diff
    from sqlssj.checks.griffin.job import run_griffin as run_griffin
    from sqlssj.engine.result import Result as Result
    from sqlssj.engine.user_sql import sql as sql
    from sqlssj.errors import InputError as InputError
    from sqlssj.errors import ResourceError as ResourceError
    from sqlssj.errors import SqlssjError as SqlssjError
    from sqlssj.errors import UsageError as UsageError
    from sqlssj.graph.building import build_graph as build_graph
    from sqlssj.graph.domination import dominate as dominate
    from sqlssj.graph.meetings import simrank as simrank
    from sqlssj.graph.pagerank import ppr as ppr
    from sqlssj.graph.walks import Walks as Walks
    from sqlssj.graph.walks import walk as walk
    from sqlssj.graph.wedges import graphlets as graphlets
    from sqlssj.lab.bench import bench_rdf as bench_rdf
    from sqlssj.lab.generator import generate_rdf as generate_rdf
    from sqlssj.lab.ranking import rank_layouts as rank_layouts
    from sqlssj.similarity.clusters import dedupe as dedupe
    from sqlssj.similarity.comparison import compare_algorithms as compare_algorithms
    from sqlssj.similarity.joins import join as join
    from sqlssj.similarity.prepared import prepare as prepare
    from sqlssj.store.loading import load_rdf as load_rdf
    from sqlssj.store.store import Store as Store
    from sqlssj.store.store import open_store as open_store
    from sqlssj.tables.inputs import Input as Input

# Each name is imported on first use, so that a command pays only for the libraries it needs.
_HOMES = {
    "Input": "tables.inputs",
    "InputError": "errors",
    "ResourceError": "errors",
    "Result": "engine.result",
    "SqlssjError": "errors",
    "Store": "store.store",
    "UsageError": "errors",
    "Walks": "graph.walks",
    "accuracy": "checks.accuracy.job",
    "bench_rdf": "lab.bench",
    "build_graph": "graph.building",
    "compare_algorithms": "similarity.comparison",
    "dedupe": "similarity.clusters",
    "diff": "checks.diff.job",
    "dominate": "graph.domination",
    "generate_rdf": "lab.generator",
    "graphlets": "graph.wedges",
    "join": "similarity.joins",
    "load_rdf": "store.loading",
    "open_store": "store.store",
    "ppr": "graph.pagerank",
    "prepare": "similarity.prepared",
    "rank_layouts": "lab.ranking",
    "run_griffin": "checks.griffin.job",
    "simrank": "graph.meetings",
    "sql": "engine.user_sql",
    "walk": "graph.walks",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sqlssj' has no attribute {name!r}")
    return getattr(import_module(f"sqlssj.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
