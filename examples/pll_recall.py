"""Store images in a network of phase-locked loops, and recall them from noisy copies.

python examples/pll_recall.py [a folder of images of one size]
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from bitpond.flow.pll import flipped, read_images
from bitpond.learn import PLLMemory

if sys.argv[1:]:
    _, patterns = read_images([Path(sys.argv[1])])
else:
    patterns = np.kron(load_digits().images[:10] / 16, np.ones((3, 3)))

memory, truth = PLLMemory().fit(patterns), np.arange(len(patterns)).repeat(20)
for share in (0.1, 0.25, 0.4):
    found = memory.predict(flipped(memory.patterns_[truth], share))
    print(f"{share:.0%} of pixels flipped: {np.mean(found == truth):.0%} recalled exactly")
