"""The examples in the docs run."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from media import record, record_stream
from PIL import Image
from typer.main import get_command

from bitpond.cli.app import app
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
    for n in range(12):
        record(f"words/{['down', 'up'][n % 2]}_{n // 2}.wav", n % 2, n)
    record_stream("room.wav", [True, False, False])
    for name, rows in [("healthy", 6000), ("worn", 1500)]:
        codes = (
            2048
            + 500 * np.sin(np.arange(rows) / 3)
            + np.random.default_rng(rows).normal(0, 20, rows)
        )
        Path(f"{name}.csv").write_text(to_csv(["accel"], codes.astype(int)))
    Path("patterns").mkdir()
    for name, image in zip("abc", np.random.default_rng(0).random((3, 9, 9)) > 0.5, strict=True):
        Image.fromarray(image).save(f"patterns/{name}.png")
    commands = re.findall(r"^bitpond (.*)", blocks(page, "sh"), re.MULTILINE)
    assert {bitpond("", *shlex.split(command)).status for command in commands} == {0}


def test_the_commands_that_need_a_board_or_minutes_have_real_options():
    shown = "".join(blocks(page, "console") for page in PAGES)
    lines = re.findall(r"\bbitpond (\w+) (.*)", shown)
    assert len(lines) > 8
    for name, arguments in lines:
        assert get_command(app).commands[name].make_context(name, shlex.split(arguments)).params


def test_the_reference_has_every_command():
    assert set(re.findall(r"(?m)^\| `(\w+)", PAGES["cli.md"])) >= set(get_command(app).commands)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?(.*?)\)", PAGES[page]):
        path = ROOT / ("" if page == "README.md" else "docs") / (file or page)
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text(errors="ignore"))
        assert anchor in ["", *(h.lower().replace("`", "").replace(" ", "-") for h in headings)]


@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_examples(example, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
    assert len(capsys.readouterr().out.splitlines()) >= 2
