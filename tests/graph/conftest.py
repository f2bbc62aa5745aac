import pytest

import sqlssj
from tests.graph import oracles


@pytest.fixture(scope="session")
def wiki_edges(shared):
    return oracles.snap_edges(shared / "graphs" / "wiki-Vote.txt")


@pytest.fixture(scope="session")
def wiki(shared, tmp_path_factory):
    """wiki-Vote as a stored graph."""
    store = tmp_path_factory.mktemp("wiki") / "graph"
    sqlssj.build_graph(shared / "graphs" / "wiki-Vote.txt", store).close()
    return store
