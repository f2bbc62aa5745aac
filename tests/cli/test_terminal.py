import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

HOSTILE = "\x1b]0;title\x07\x9b2J\u202e[red]x[/red]"


def on_terminal(*arguments):
    """All that `sqlssj sql` shows on a terminal, less its own bold type."""
    screen, device = pty.openpty()
    command = [Path(sys.executable).with_name("sqlssj"), "sql", *arguments]
    shown = b""
    environment = os.environ | {"COLUMNS": "200"}
    with subprocess.Popen(command, stdout=device, stderr=device, env=environment):
        os.close(device)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return re.sub(r"\x1b\[[01]m|\r\x1b\[K", "", shown.decode())


@pytest.mark.parametrize(
    "arguments",
    [["FROM t"], ["FROM t", "--json"], ["FROM t", "--sql"], ["SELECT b::INT FROM t", "--stats"]],
)
def test_values_names_and_paths_cannot_drive_the_terminal(tmp_path, arguments):
    path = tmp_path / "\x1b[2J.csv"
    path.write_text(f'Title {HOSTILE}\n\n"{HOSTILE}",b\nx,"{HOSTILE}"\n', encoding="utf-8")
    shown = on_terminal(*arguments, "--table", f"t={path}", "--read", "separator=,")
    assert shown.count("[red]x[/red]") >= 2
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_a_long_result_shows_its_start_and_its_size():
    shown = on_terminal("SELECT n + 1000 AS n FROM range(5000) t(n)")
    assert "1000" in shown
    assert "5999" not in shown
    assert "of 5,000 rows" in shown


def test_piped_values_are_exact(cli):
    done = cli("sql", "SELECT getvariable('v') AS v", "--set", f"v={HOSTILE}")
    assert done.rows == [["v"], [HOSTILE]]
