"""Finds or starts the Spark session."""

import os
import re
import shutil
import subprocess
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlssj.errors import ResourceError, UsageError

if TYPE_CHECKING:
    from sqlssj.engine.spark.storing import Backend

LEAST_JAVA = 17
PANDAS_NOTICE = "PySpark does not yet fully support pandas"  # no row of ours passes through it
_ON_THIS_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.locality.wait": "0s",
}


def open_backend(session: Any, master: str | None, measured: bool) -> "Backend":
    if session is not None and master is not None:
        raise UsageError("master= cannot be combined with spark=, which has its master already.")
    if session is None:
        session = start_session(master)
    if not hasattr(type(session), "sparkContext") or "connect" in type(session).__module__:
        raise UsageError("spark= takes a classic SparkSession. Spark Connect is not supported.")

    from sqlssj.engine.spark.backend import SparkBackend

    return SparkBackend(session, measured)


def start_session(master: str | None, settings: dict[str, str] | None = None) -> Any:
    """The active session, or a new one. Without `master`, Spark's own configuration decides."""
    if not (find_spec("pyspark") and find_spec("pandas")):
        raise UsageError(
            "--engine spark needs pyspark and pandas. Install them: pip install 'sqlssj[spark]'"
        )

    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    if active := SparkSession.getActiveSession():
        if master not in (None, active.sparkContext.master):
            raise UsageError(
                f"A session on {active.sparkContext.master} is running. Stop it first."
            )
        return active
    check_java()
    warnings.filterwarnings("ignore", PANDAS_NOTICE)
    chosen = {"spark.app.name": "sqlssj", "spark.ui.showConsoleProgress": "false"}
    if master:
        chosen["spark.master"] = master
    if master.startswith("local") if master else not _configured():
        chosen |= _ON_THIS_MACHINE
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    logging = Path(__file__).with_name("log4j2.properties").as_uri()
    if not _configured():
        chosen["spark.driver.defaultJavaOptions"] = f"-Dlog4j2.configurationFile={logging}"
    try:
        return SparkSession.builder.config(map=dict(chosen | (settings or {}))).getOrCreate()
    except (Py4JError, PySparkException) as error:
        raise ResourceError(f"Spark did not start: {cause(error)}. Check --master.") from error


def cause(error: Exception) -> str:
    """The innermost message of a Java or Python trace."""
    found = re.findall(r"(?m)^(?:Caused by: |: )?[\w.]+(?:Exception|Error): (.+)$", str(error))
    return str((found or [str(error).partition("\n")[0]])[-1]).strip().rstrip(".")


def _configured() -> bool:
    """Whether spark-submit or a Spark installation supplies settings of its own."""
    return bool({"PYSPARK_GATEWAY_PORT", "SPARK_CONF_DIR", "SPARK_HOME"} & os.environ.keys())


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    banner = java and subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner or "")
    if version is None or int(version[1]) < LEAST_JAVA:
        found = f"version {version[1]}" if version else "none"
        raise UsageError(
            f"Spark needs Java {LEAST_JAVA} or later, and found {found}. "
            "Install it, or point JAVA_HOME at it."
        )
