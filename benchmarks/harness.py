"""What the benchmarks share: data, peers' environments, clocks and the table of results."""

import gzip
import math
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
WORK = Path(os.environ.get("SQLSSJ_BENCH_DIR", ROOT / "benchmarks" / ".work"))
SQLSSJ = Path(sys.executable).with_name("sqlssj")
DUCKDB = Path(sys.executable).with_name("duckdb")
T = TypeVar("T")

# A child's peak memory starts at its parent's, so a small process starts and measures the command.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=report)
"""  # noqa: E501


@dataclass(frozen=True)
class Process:
    seconds: float  # infinite after a time-out
    peak_mb: float
    stdout: str


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """A file or folder in the work folder, made on first use."""
    path = WORK / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=WORK) as aside:
            make(Path(aside, path.name))
            Path(aside, path.name).rename(path)
    return path


def unpacked(relative: str) -> Path:
    """A `.gz` file of the outside data, decompressed."""

    def unpack(path: Path) -> None:
        with gzip.open(SHARED / "data" / relative) as packed, path.open("wb") as out:
            shutil.copyfileobj(packed, out)

    return cached(Path(relative).stem, unpack)


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of a peer's own environment, since peers' pins conflict with ours."""
    home = WORK / "peers" / name
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([home / "bin" / "pip", "install", "-q", *requirements], check=True)
        (home / "ready").touch()
    return home / "bin" / "python"


def best_of(repeats: int, action: Callable[[], T]) -> tuple[float, T]:
    """The least seconds that `action` took in this process, and its value."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = action()
        timings.append(time.perf_counter() - start)
    return min(timings), value


def process(
    command: Sequence[object], repeats: int = 1, limit: float = 600, codes: Sequence[int] = (0,)
) -> Process:
    """The fastest of `repeats` runs of a whole process, each stopped after `limit` seconds."""
    return min((_run(command, limit, codes) for _ in range(repeats)), key=lambda run: run.seconds)


def _run(command: Sequence[object], limit: float, codes: Sequence[int]) -> Process:
    with tempfile.NamedTemporaryFile("r") as report:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, report.name, *map(str, command)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(launch, text=True, process_group=0, **pipes) as child:
            timer = threading.Timer(limit, os.killpg, [child.pid, 9])
            timer.start()
            try:
                out, err = child.communicate()
            finally:
                timer.cancel()
        if child.returncode < 0:
            return Process(math.inf, math.nan, "")
        seconds, kilobytes, code = report.read().split()
    if int(code) not in codes:
        raise RuntimeError(f"{command} exited with {code}:\n{err}")
    return Process(float(seconds), int(kilobytes) / 1000, out)


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, a row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
