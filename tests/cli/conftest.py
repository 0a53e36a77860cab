import pytest

from bitpond.cli.app import run
from bitpond.host.results import to_csv
from bitpond.learn import mackey_glass


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A folder with series.csv, and model.json trained on it."""
    folder = tmp_path_factory.mktemp("trained")
    (folder / "series.csv").write_text(to_csv(["level"], mackey_glass(600)))
    files = [str(folder / "series.csv"), "-o", str(folder / "model.json")]
    assert run(["train", *files, "--neurons", "24", "--length", "16"]) == 0
    return folder


@pytest.fixture
def project(trained, tmp_path, bitpond):
    """The command line, in a folder with a copy of those files."""
    for path in trained.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    return bitpond
