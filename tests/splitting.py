"""A runner that proves each step right on any partition that meets its declared needs."""

from sqlssj.engine.steps import Anyhow, ByKey, Whole
from sqlssj.quoting import identifier


class SplittingRunner:
    """Runs each step once per partition, where only its declared inputs can be seen."""

    def __init__(self, partitions=3):
        self.partitions = partitions

    def make(self, step, database):
        con = database.con
        [home] = con.execute("SELECT current_database()").fetchall()[0]
        temporary = "TEMP" if database.temporary else ""
        split = any(not isinstance(need, Whole) for need in step.needs.values())
        con.execute("ATTACH ':memory:' AS task")
        try:
            for place, (name, need) in enumerate(step.needs.items()):
                con.execute(
                    f"CREATE TABLE task._input{place} AS "
                    f"SELECT *, {self._partition(need)} AS _partition FROM {name}"
                )
            con.execute("USE task")
            for partition in range(self.partitions if split else 1):
                inputs = ", ".join(
                    f"{name} AS (SELECT * EXCLUDE (_partition) FROM _input{place} "
                    f"WHERE coalesce(_partition = {partition}, true))"
                    for place, name in enumerate(step.needs)
                )
                into = "INSERT INTO _output" if partition else "CREATE TABLE _output AS"
                con.execute(f"{into} WITH {inputs} FROM ({step.select}\n)")
            con.execute(f"USE {identifier(home)}")
            con.execute(f"CREATE OR REPLACE {temporary} TABLE {step.name} AS FROM task._output")
        finally:
            con.execute(f"USE {identifier(home)}; DETACH task")

    def _partition(self, need):
        match need:
            case Anyhow():
                return f"hash(row_number() OVER ()) % {self.partitions}"
            case ByKey(columns):
                return f"hash({', '.join(map(identifier, columns))}) % {self.partitions}"
        return "NULL::INTEGER"
