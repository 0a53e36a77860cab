"""The examples in the docs run."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from bitpond.host.results import to_csv
from bitpond.learn import mackey_glass

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL))


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "python")))
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = blocks(page, "python")
    assert "assert" in code, "an example should check its own result"
    exec(code, {})


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "sh")))
def test_commands(page, bitpond):
    Path("data.csv").write_text(to_csv(["level"], mackey_glass(400)))
    commands = re.findall(r"^bitpond (.*)", blocks(page, "sh"), re.MULTILINE)
    assert {bitpond(command).status for command in commands} == {0}


@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_examples(example, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
    assert len(capsys.readouterr().out.splitlines()) >= 2
