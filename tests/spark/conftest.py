import os
from importlib.util import find_spec

import pytest

from sqlssj.engine.spark.session import PANDAS_NOTICE, start_session
from tests.in_process import stand_in

EXECUTORS = 2


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        given = getattr(getattr(item, "callspec", None), "params", {})
        if "spark" in item.fixturenames or given.get("cluster") == "spark":
            item.add_marker(pytest.mark.xdist_group("spark"))
            item.add_marker(pytest.mark.filterwarnings(f"ignore:{PANDAS_NOTICE}"))
            # py4j leaves its sockets to the garbage collector.
            item.add_marker(pytest.mark.filterwarnings("ignore::ResourceWarning"))


@pytest.fixture(scope="session")
def spark():
    """Real Spark, with executors in processes of their own. CI must have it."""
    if find_spec("pyspark") is None:
        reason = "pyspark is absent: install the extra, sqlssj[spark]"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    settings = {"spark.executor.memory": "600m", "spark.default.parallelism": str(EXECUTORS)}
    session = start_session(f"local-cluster[{EXECUTORS},1,600]", settings)
    yield session
    session.stop()


@pytest.fixture(params=["in process", "spark"])
def cluster(request, monkeypatch):
    """The options that run a job on Spark, or on its stand-in with more workers."""
    if request.param == "spark":
        return {"spark": request.getfixturevalue("spark")}
    stand_in(monkeypatch, 5)
    return {"engine": "spark"}
