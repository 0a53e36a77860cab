"""A time-delay reservoir that names digits from their columns of pixels, or words from recordings.

python examples/delay_classifier.py [a folder of labelled images or recordings]
"""

import sys

from sklearn.datasets import load_digits

from bitpond.flow.train import train
from bitpond.host.data import read_dataset
from bitpond.host.dataset import Dataset

if sys.argv[1:]:
    data = read_dataset(sys.argv[1])
else:
    digits = load_digits()
    data = Dataset(list("01234567"), [image.T for image in digits.images], list(digits.target))

for title, score in train(data, kind="delay", n_neurons=100).table().items():
    print(f"{title}: {score}")
