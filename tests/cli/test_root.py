import sqlssj


def test_the_version_is_printed(cli):
    done = cli("--version")
    assert (done.code, done.out) == (0, f"sqlssj {sqlssj.__version__}\n")


def test_a_shell_completes_a_command(cli, monkeypatch):
    monkeypatch.setenv("_SQLSSJ_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "sqlssj rdf qu")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert cli().out.split() == ["query"]
