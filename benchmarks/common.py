"""What the benchmark scripts share: the tasks, the protocol and the tables."""

import argparse
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from bitpond.host.data import read_dataset
from bitpond.host.dataset import Dataset
from bitpond.learn import mackey_glass, narma10, nmse
from bitpond.learn.baselines import LinearBaseline
from bitpond.learn.readout.ridge import Moments, Ridge
from bitpond.model import ClippingWarning, Cochlea, Columns, Microphone
from bitpond.model.base.spec import Floats

WASHOUT, FITTED, ROWS = 200, 3200, 4200
TUNING_ROWS = 2600
DOCS, BUILDS = (Path(__file__).parent.parent / name for name in ("docs", "build/benchmarks"))
SEEDS = range(5)
TASKS = ("MG +1", "MG +20", "MG +84", "NARMA10", "Laser")

warnings.simplefilter("ignore", ClippingWarning)


def data_folder(description: str | None) -> Path:
    """The folder of public data named on the command line; docs/benchmarks.md gives its layout."""
    return Path(_parser(description).parse_args().data)


def data_and_seeds(description: str | None, usual: int) -> tuple[Path, range]:
    """The same, and the seeds to take the median over."""
    parser = _parser(description)
    parser.add_argument("--seeds", type=int, default=usual, help="how many seeds to run")
    arguments = parser.parse_args()
    return arguments.data, range(arguments.seeds)


def _parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    return parser


def task(name: str, seed: int, data: Path | None = None) -> tuple[Floats, Floats]:
    """The inputs and the target of one of the `TASKS`."""
    if name == "NARMA10":
        u, y = narma10(ROWS, seed)
        return u[:, None], y
    if name == "Laser":
        assert data, "the laser series needs --data"
        series = np.loadtxt(data / "santafe/santafe_laser_A.txt")
        return series[:ROWS, None], series[1 : ROWS + 1]
    x, t = mackey_glass(5000), np.arange(12, 12 + ROWS)
    return np.column_stack([x[t], x[t - 6], x[t - 12]]).clip(0.01, 0.99), x[t + int(name[4:])]


def spoken_digits(
    data: Path, front_end: Cochlea | Microphone | None = None
) -> tuple[Dataset, Dataset, Dataset]:
    """All the recordings, and their official training and test parts."""
    whole = read_dataset(data / "fsdd/recordings", front_end=front_end or Cochlea())
    takes = np.array([int(Path(file).stem.split("_")[2]) for file in whole.files])
    return whole, whole.where(takes >= 5), whole.where(takes < 5)


def mnist(data: Path, blur: float = 0.8) -> Dataset:
    """The digits as sequences of columns, with grey levels from 0 to 255."""
    size = Columns(height=28, width=28, blur=blur)
    return read_dataset(data / "mnist5k/mnist_5k.csv.gz", targets=["785"], front_end=size)


def mnist_patterns(data: Path, sets: int = 1) -> Floats:
    """Sets of the ten digits, one after another: the first of each class, then the second."""
    images = np.swapaxes(mnist(data, blur=0).inputs, 1, 2).reshape(10, -1, 28, 28)
    return images[:, :sets].swapaxes(0, 1).reshape(-1, 28, 28) / 255


def unseen_error(predicted: Floats, y: Floats, fitted: int = FITTED) -> float:
    """NMSE on the rows after the fitting ones."""
    return nmse(predicted[fitted:], y[fitted:])


def linear_error(x: Floats, y: Floats, fitted: int = FITTED, washout: int = WASHOUT) -> float:
    """The test error of ridge regression on the last 20 samples."""
    baseline = LinearBaseline().fit([x[:fitted]], [y[:fitted, None]], washout)
    return unseen_error(baseline.predict(x), y, fitted)


def tuned_error(candidates: Iterable[Floats], y: Floats) -> float:
    """The test error of the states and penalty that do best on the last 600 fitting rows."""

    def ridge(states: Floats, end: int, penalty: float) -> Floats:
        moments = Moments(states.shape[1]).add(states[WASHOUT:end], y[WASHOUT:end, None])
        return Ridge(moments, penalty).predict(states)

    def validated(states: Floats, penalty: float) -> float:
        with suppress(np.linalg.LinAlgError):  # too small a penalty for these states
            return nmse(ridge(states, TUNING_ROWS, penalty)[judged], y[judged])
        return np.inf

    judged = slice(TUNING_ROWS, FITTED)
    trials = ((states, penalty) for states in candidates for penalty in 10.0 ** np.arange(-13, 1))
    states, penalty = min(trials, key=lambda trial: validated(*trial))
    return unseen_error(ridge(states, FITTED, penalty), y)


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    texts = (f"{cell:.2g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def header(names: Iterable[str]) -> None:
    """Start a Markdown table."""
    names = list(names)
    print()
    row(*names)
    print("|---" * len(names) + "|")
