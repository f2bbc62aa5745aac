"""The private DuckDB workspace of one run."""

import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path

import duckdb

from sqlssj.engine.options import memory_bytes
from sqlssj.errors import UsageError
from sqlssj.quoting import identifier, literal

MOST_THREADS = 1024

# A database of its own, so that an exported script leaves the user's database alone.
WORKSPACE = """\
ATTACH ':memory:' AS work;
USE work;"""
SESSION = "SET SESSION TimeZone = 'UTC';"


class Database:
    """A connection and a scratch folder. Both go when this is closed or no longer referenced.

    On a caller's connection it is a cursor, and what it creates is `temporary`: private to it.
    """

    def __init__(
        self,
        connection: "duckdb.DuckDBPyConnection | Database | None" = None,
        threads: int | None = None,
        memory: str | None = None,
    ) -> None:
        self._cleanups: list[weakref.finalize[..., Database]] = []
        self._host = connection  # it must outlive our cursor
        self.temporary = connection is not None
        if connection is None:
            self.con = duckdb.connect(config=self._config(threads, memory))
            self.con.execute(WORKSPACE)
            self._home = "work"
        elif threads is not None or memory is not None:
            raise UsageError(
                "connection= cannot be combined with memory= or threads=. "
                "Set those on the connection."
            )
        elif isinstance(connection, Database):
            self.con, self._home = connection.con.cursor(), connection._home
        else:
            [home] = connection.sql("SELECT current_database(), current_schema()").fetchall()
            self.con, self._home = connection.cursor(), ".".join(map(identifier, home))
        self.con.execute(f"USE {self._home}; {SESSION} SET enable_progress_bar = false;")
        self._cleanups.append(weakref.finalize(self, self.con.close))

    def cursor(self) -> "Database":
        """A further private workspace, which also sees this one's tables if they are shared."""
        return Database(self)

    @cached_property
    def scratch(self) -> Path:
        """A folder that only this user can read, for spill and converted inputs."""
        folder = tempfile.mkdtemp(prefix="sqlssj-")
        self._cleanups.append(weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True))
        return Path(folder)

    def scratch_file(self, name: str) -> Path:
        """A path that ends in `name`, in a new folder under `scratch`."""
        return Path(tempfile.mkdtemp(dir=self.scratch), name)

    def in_scratch(self, sql: str) -> bool:
        """Whether the query reads a file in the scratch folder, which other machines lack."""
        return "scratch" in self.__dict__ and self.scratch.name in sql

    def allow_any_order(self) -> None:
        """Lets DuckDB reorder rows, which streams with less memory. A caller's setting stays."""
        if not self.temporary:
            self.con.execute("SET preserve_insertion_order = false")

    def close(self) -> None:
        for cleanup in reversed(self._cleanups):
            cleanup()

    def _config(
        self, threads: int | None, memory: str | None
    ) -> dict[str, str | bool | int | float | list[str]]:
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise UsageError(f"--threads must be from 1 to {MOST_THREADS}, not {threads}.")
        limits = {} if threads is None else {"threads": literal(threads)}
        if memory is not None:
            limits["memory_limit"] = f"{memory_bytes(memory)}B"
        return {
            "autoinstall_known_extensions": False,
            "temp_directory": str(self.scratch / "spill"),
            **limits,
        }
