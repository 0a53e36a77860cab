"""Each command's time and peak memory, on generated data of usual size and ten times that."""

import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from common import header, row
from PIL import Image

from bitpond.learn import mackey_glass

KINDS = ("stochastic", "fixed", "delay")
RESERVOIRS = {
    "`train`, 3,000 rows": "train rows3000.csv --kind {} -o {}.json",
    "`train`, 100,000 rows": "train rows100000.csv --kind {} -o out.json",
    "`train`, a million rows": "train rows1000000.csv --kind {} -o out.json",
    "`train`, 2,000 neurons": "train rows3000.csv --kind {} -o large-{}.json --neurons 2000",
    "`train`, 3,000 sequences": "train sequences3000.csv --kind {} -o out.json",
    "`train`, 30,000 sequences": "train sequences30000.csv --kind {} -o out.json",
    "`predict`, 3,000 rows": "predict {}.json rows3000.csv",
    "`predict`, a million rows": "predict {}.json rows1000000.csv",
    "`verilog`": "verilog {}.json -o rtl",
    "`verify`": "verify {}.json",
    "`verify`, 2,000 neurons": "verify large-{}.json",
    "`report`": "report {}.json rows3000.csv -o out.html",
}
NETWORKS = {
    "`pll store`": "pll store images{} -o memory{}.json",
    "`pll recall`, every pattern": "pll recall memory{}.json images{} --flip 0.25",
    "`pll store --tolerance`": "pll store images{}/0.png -o matcher{}.json --tolerance 0.2",
    "`pll match`, every pattern": "pll match matcher{}.json images{}",
    "`verify`, the memory": "verify memory{}.json",
}
OTHERS = {
    "`--help`": "--help",
    "`tune`, 15 points on Mackey-Glass, 2 cores": "tune mackey_glass.csv -o tuned",
}
# A process inherits its parent's peak memory, so a small one starts the command.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
print(f"{time.perf_counter() - start:.1f} s, {peak} MB", end="")
"""


def write_inputs() -> None:
    """Tables of two noisy signals, labelled tones of 15 to 40 rows, and random patterns."""
    rng, series = np.random.default_rng(0), mackey_glass(20_000)
    pd.DataFrame({"x": mackey_glass()}).to_csv("mackey_glass.csv", index=False)
    for count in (3000, 100_000, 1_000_000):
        a = np.resize(series, count) + rng.normal(0, 0.003, count)
        times = pd.date_range("2020", periods=count, freq="s", name="time")
        pd.DataFrame({"a": a, "b": np.roll(a, 7)}, times).round(5).to_csv(f"rows{count}.csv")
    for count in (3000, 30_000):
        sequence = np.arange(count).repeat(rng.integers(15, 40, count))
        tone = np.sin(np.arange(len(sequence)) * (0.3 + sequence % 5 / 10))
        table = {"sequence": sequence, "u": rng.normal(tone, 0.3), "label": sequence % 5}
        pd.DataFrame(table).round(3).to_csv(f"sequences{count}.csv", index=False)
    for size in (32, 100):
        Path(f"images{size}").mkdir()
        for n, image in enumerate(rng.random((10, size, size)) > 0.5):
            Image.fromarray(image).save(f"images{size}/{n}.png")


def cost(line: str, variant: object = "") -> str:
    """The seconds and the peak memory of a command, as a process of its own."""
    command = [sys.executable, "-m", "bitpond.cli", *line.format(variant, variant).split()]
    return subprocess.check_output([sys.executable, "-c", METER, *command], text=True)


def main() -> None:
    write_inputs()
    for lines, variants, titles in [
        (RESERVOIRS, KINDS, ["Stochastic", "Fixed point", "Delay"]),
        (NETWORKS, (32, 100), ["Ten of 32 x 32", "Ten of 100 x 100"]),
        (OTHERS, [""], ["Cost"]),
    ]:
        header(["Command", *titles])
        for title, line in lines.items():
            row(title, *(cost(line, variant) for variant in variants))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
