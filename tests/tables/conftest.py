import pytest

import sqlssj


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes under a name, and gives the path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read():
    """A source's column names, then its typed rows."""

    def rows(source, query="FROM t", **overrides):
        with sqlssj.sql(query, table={"t": sqlssj.Input(source, **overrides)}) as result:
            table = result.arrow()
        columns = [column.to_pylist() for column in table.columns]
        return [tuple(table.column_names), *zip(*columns, strict=True)]

    return rows
