"""A linear classifier of scikit-learn's digits, run as a bipolar stochastic layer.

python examples/dense_layer.py [a table of features, with one of 3 or more classes in its last
column]
"""

import sys

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import minmax_scale

from bitpond.host.data import read_table
from bitpond.model import Dense

if sys.argv[1:]:
    table = read_table(sys.argv[1])
    *features, label = table.kinds
    x, y = table.numbers(features), table.labels(label)
else:
    x, y = load_digits(return_X_y=True)
x, unseen, y, truth = train_test_split(minmax_scale(x, (-1, 1)), y, random_state=0)
fitted = RidgeClassifier(alpha=30, fit_intercept=False).fit(x, y)
print(f"floating point: {fitted.score(unseen, truth):.1%}")

for length in (16, 256):
    weights = fitted.coef_ / np.abs(fitted.coef_).max()
    layer = Dense.from_weights(weights, length, bipolar=True).model()
    guesses = fitted.classes_[[layer.forward(row).argmax() for row in unseen]]
    print(f"streams of {length}: {np.mean(guesses == truth):.1%}")
