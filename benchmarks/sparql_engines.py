"""Times one SPARQL engine in a process of its own, which an alarm kills if a query runs too long.

    sparql_engines.py ENGINE DATA LIMIT QUERY_FILE...

Prints a line of JSON for the load and for each query: its name, seconds and rows.
"""

import json
import resource
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

MOST_BYTES = 8 * 10**9
MOST_RUNS = 20
ENOUGH_SECONDS = 1.0
Engine = Callable[[str], int]  # from a query's text to a full result, and its size


def sqlssj(store: str) -> Engine:
    import sqlssj

    opened = sqlssj.open_store(store)

    def run(text: str) -> int:
        result = opened.query(text)
        return bool(result) if result.form == "ASK" else len(result.pl())

    return run


def pyoxigraph(file: str) -> Engine:
    import pyoxigraph

    store = pyoxigraph.Store()
    store.bulk_load(path=file)

    def run(text: str) -> int:
        result = store.query(text)
        return bool(result) if isinstance(result, pyoxigraph.QueryBoolean) else len(list(result))

    return run


def maplib(file: str) -> Engine:
    import maplib

    model = maplib.Model()
    model.read(file, format="ntriples")

    def run(text: str) -> int:
        result = model.query(text)
        return result if isinstance(result, bool) else len(result)

    return run


def main(name: str, data: str, limit: str, *queries: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    __import__(name)
    start = time.perf_counter()
    engine = {"sqlssj": sqlssj, "pyoxigraph": pyoxigraph, "maplib": maplib}[name](data)
    print(json.dumps(["load", time.perf_counter() - start, 0]), flush=True)
    for query in map(Path, queries):
        text, timings, rows = query.read_text(), [], None
        try:
            while len(timings) < MOST_RUNS and (len(timings) < 3 or sum(timings) < ENOUGH_SECONDS):
                signal.alarm(int(limit))
                start = time.perf_counter()
                rows = int(engine(text))
                timings.append(time.perf_counter() - start)
        except BaseException:  # a panic in Rust is no Exception
            timings, rows = [0], None
        print(json.dumps([query.stem, min(timings), rows]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
