"""A linear classifier of scikit-learn's digits, run as a bipolar stochastic layer."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier

from bitpond.model import Dense

images, labels = load_digits(return_X_y=True)
images = images / 8 - 1
fitted = RidgeClassifier(alpha=30, fit_intercept=False).fit(images[:1200], labels[:1200])
print(f"floating point: {fitted.score(images[1200:], labels[1200:]):.1%}")

for length in (16, 256):
    weights = fitted.coef_ / np.abs(fitted.coef_).max()
    layer = Dense.from_weights(weights, length, bipolar=True).model()
    guesses = [layer.forward(image).argmax() for image in images[1200:]]
    print(f"streams of {length}: {np.mean(guesses == labels[1200:]):.1%}")
