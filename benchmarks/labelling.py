"""A label for each row: the BasicMotions cases joined into one stream, in a random order."""

import numpy as np
from common import SEEDS, data_folder, header, row

from bitpond.flow.train import train
from bitpond.host.data import read_dataset
from bitpond.host.dataset import Dataset


def stream(cases: Dataset, rng: np.random.Generator) -> Dataset:
    """One sequence, with each row labelled as its case was."""
    order, labels = rng.permutation(len(cases.inputs)), cases.for_task("label").row_labels or []
    rows, labelled = (np.concatenate([part[n] for n in order]) for part in (cases.inputs, labels))
    return Dataset(cases.input_names, [rows], row_labels=[labelled])


def main() -> None:
    folder = data_folder(__doc__) / "basic_motions"
    parts = [read_dataset(folder / f"BasicMotions_{part}.ts") for part in ("TRAIN", "TEST")]
    header(["Kind", "Rows right", "Range", "No reservoir", "Commonest", "Changes", "True changes"])
    for kind in ("stochastic", "fixed"):
        found = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            data, test = (stream(cases, rng) for cases in parts)
            run = train(data, test=test, kind=kind, random_state=seed)
            changes = [np.sum(a[1:] != a[:-1]) for a in (run.test_predictions, run.test_targets)]
            found.append([run.score, *run.baselines.values(), *changes])
        (own, *baselines, made, true), scores = np.median(found, axis=0), np.array(found)[:, 0]
        spread = f"{scores.min():.1%} to {scores.max():.1%}"
        row(kind, f"{own:.1%}", spread, *(f"{b:.1%}" for b in baselines), int(made), int(true))


if __name__ == "__main__":
    main()
