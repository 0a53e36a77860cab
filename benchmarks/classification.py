"""Test accuracy on two sets of the UEA archive, with their own splits."""

import numpy as np
from common import SEEDS, data_folder, header, row

from bitpond.flow.train import train
from bitpond.host.data import read_dataset

SETS = {
    "Japanese Vowels": "japanese_vowels/JapaneseVowels",
    "BasicMotions": "basic_motions/BasicMotions",
}


def main() -> None:
    folder = data_folder(__doc__)
    header(["Data", "Kind", "Median", "Range", "No reservoir", "Commonest class", "Segments"])
    for name, stem in SETS.items():
        data, test = (read_dataset(folder / f"{stem}_{part}.ts") for part in ("TRAIN", "TEST"))
        for kind in ("stochastic", "fixed"):
            runs = [train(data, test=test, kind=kind, random_state=seed) for seed in SEEDS]
            scores = np.array([[run.score, *run.baselines.values()] for run in runs])
            own, *baselines = (f"{score:.1%}" for score in np.median(scores, axis=0))
            spread = f"{scores[:, 0].min():.1%} to {scores[:, 0].max():.1%}"
            row(
                name,
                kind,
                own,
                spread,
                *baselines,
                " or ".join(sorted({str(run.design.core.segments) for run in runs})),
            )


if __name__ == "__main__":
    main()
