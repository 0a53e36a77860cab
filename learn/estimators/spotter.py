"""`ReservoirSpotter`: from recordings of single words to a design that finds them in a stream."""

from typing import Any, NoReturn, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bitpond.learn.core.classifier import class_weights
from bitpond.learn.settings import Progress
from bitpond.learn.words.examples import Ear, word_examples
from bitpond.learn.words.grow import fit_words
from bitpond.model import Backend, Channel, Design, InputError, Microphone, Spotter
from bitpond.model.base.signals import as_sequences, is_sequence_list
from bitpond.model.base.spec import Floats
from bitpond.model.core.spotter import Word

from .base import one_thread
from .classifier import ReservoirClassifier
from .keywords import pooled_settings
from .labels import as_labels

SOUND = Channel(name="sound", offset=0, step=2**-15)
MOST_SEGMENTS = 3
"""As many as a classifier tries of its own accord."""


class ReservoirSpotter(ReservoirClassifier):
    """Learns words, as an FPGA design that takes a microphone's samples and reports each word.

    A recording is a 1-D array from -1 to 1 at the microphone's rate, which is 8,000 by default:
    `bitpond.host.as_heard` makes one. The settings are a classifier's, and the last of `classes_`
    means "no word".
    """

    core_type: Any = Spotter

    @one_thread
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        microphone: Microphone | None = None,
        progress: Progress = lambda share: None,
    ) -> Self:
        """Learn from a list of recordings with one word each, and from noisy copies of them."""
        settings, rng = pooled_settings(self._keywords(), self.segments, self.reject), self._rng()
        if unused := list(self._keywords().changed(["reject", "ranges", "decimate"])):
            raise InputError(
                f"{unused[0]} does not apply to words, which come as 16-bit samples, and always "
                "have a class for none"
            )
        recordings = [sound[:, 0] for sound in self._signals(X, fitting=True)]
        labels, microphone = as_labels(y, self.class_weight), microphone or Microphone()
        if len(labels.numbers) != len(recordings):
            raise InputError(
                f"X has {len(recordings)} recordings, and y {len(labels.numbers)} labels"
            )
        ear = Ear.suiting(microphone, recordings, settings.segments or MOST_SEGMENTS)
        examples = word_examples(ear, recordings, *labels, rng, lambda share: progress(share / 2))
        reservoir, scores = fit_words(examples, settings, rng, lambda s: progress((1 + s) / 2))
        weights, bits, _ = class_weights(reservoir, scores)
        self.classes_ = np.array(labels.names(True))
        self.n_features_in_, self.wild_values_ = 1, []
        core = Spotter(
            conditioning=[ear.bank],
            finder=ear.finder,
            reservoir=reservoir,
            weights=weights,
            weight_bits=bits,
        )
        self.design_ = Design(
            inputs=[SOUND],
            labels=self.classes_.tolist(),
            settings=self._settings(1),
            front_end=microphone,
            core=core,
        )
        return self

    def words(self, X: Any, *, on: Backend | None = None) -> list[Word]:
        """Every word in a recording of any length, or in a list of them, with its times."""
        check_is_fitted(self)
        return self.design_.words(X, on)

    def transform(self, X: Any) -> NoReturn:
        raise InputError("a spotter's neurons run only on the words that it finds: use `words`")

    def decision_function(self, X: Any) -> NoReturn:
        raise InputError("a recording may hold any number of words, so it has no scores")

    predict_proba = decision_function

    def _signals(self, X: Any, *, fitting: bool = False) -> list[Floats]:
        if not fitting:
            check_is_fitted(self)
        if not is_sequence_list(X) and np.ndim(X) != 2:
            raise InputError("X must hold several recordings: for one, pass [X]")
        recordings = as_sequences([np.asarray(recording) for recording in X], channels=1)
        if (peak := max(np.abs(recording).max() for recording in recordings)) > 1:
            raise InputError(f"samples must lie from -1 to 1, and reach {peak:g}: scale them")
        return recordings
