"""Keeps all cores busy on tables of few but heavy rows.

DuckDB gives a row group to one thread, and lets only a database in a file have small groups. So
the tables move to such a database, which is never written: they stay in memory as before.
"""

from collections.abc import Iterable

from sqlssj.engine.run import Run
from sqlssj.quoting import literal

_USUAL_ROWS = 122_880
_SMALL_ROWS = 2048


def use_small_row_groups(run: Run, rows: int, tables: Iterable[str]) -> None:
    """Moves `tables`, and all later ones, if a job on so many rows would leave cores idle.

    Small groups take up to twice the memory, so larger jobs keep the usual ones.
    """
    if run.distributed or run.database.temporary:
        return
    [threads] = run.fetch_row("SELECT current_setting('threads')")
    if not 2 * _SMALL_ROWS < rows <= _USUAL_ROWS * (threads - 1):
        return
    run.con.execute(f"""
        SET enable_optimistic_write = false; SET checkpoint_threshold = '1000TB';
        SET fsync_mode = 'none'; PRAGMA disable_checkpoint_on_shutdown;
        ATTACH {literal(run.database.scratch / "small.db")} AS small
            (ROW_GROUP_SIZE {_SMALL_ROWS}, RECOVERY_MODE no_wal_writes);
        SET search_path = 'small.main,work.main'""")
    for table in tables:
        run.con.execute(f"CREATE TABLE {table} AS FROM work.{table}; DROP TABLE work.{table}")
