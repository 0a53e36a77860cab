"""A forecaster as a graph, from its input words to its output words."""

from collections.abc import Iterator
from math import isqrt
from typing import NamedTuple

from bitpond.model.base.spec import signed_range
from bitpond.model.core.forecaster import Forecaster
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.stages.spec import NONE

from .graph import Input, Root, Word, clipped, constant, multiplied, select
from .reservoirs import Track, earlier, keep, loop_states, network_states, promised
from .schedule import Schedule
from .sums import shared_total, signed_digits, total

ADDERS_WORTH_A_MULTIPLIER = 32


class Graph(NamedTuple):
    """The output words and the states of a transfer's rows, one row after another."""

    outputs: list[Word]
    states: list[Word]


def forecaster_graph(core: Forecaster, lanes: int, rows: int) -> Graph:
    """All but free running, for transfers of so many rows."""
    limits, r, inputs = signed_range(core.word_bits), core.reservoir, core.inputs
    words = [
        [Word(Input((), *limits, row * inputs + c)) for row in range(rows)] for c in range(inputs)
    ]
    channels: list[Track] = [
        [clipped(word, STATE_BITS) for word in (_changes(own) if c in core.differenced else own)]
        for c, own in enumerate(words)
    ]
    spare = 0 if isinstance(r, DelayLoop) else STATE_BITS - r.arithmetic.state_bits
    for i, q in core.envelopes:
        pairs = zip(channels[i], channels[q], strict=True)
        channels.append([_envelope(*pair, spare) for pair in pairs])
    promises = [promised(rows, STATE_BITS) for _ in core.output_feedback]
    channels += [[earlier(promise, row, 1) for row in range(rows)] for promise in promises]
    if isinstance(r, DelayLoop):
        tracks = loop_states(r, channels)
    else:
        tracks = network_states(r, channels, lanes)

    states = [track[row] for row in range(rows) for track in tracks]
    period = 1 if promises else Schedule(states).period
    outputs = []
    for row in range(rows):
        sums = _readout(core, [track[row] for track in tracks], period)
        for value, anchor in zip(sums, core.anchors, strict=True):
            terms = [value] if anchor == NONE else [value, words[anchor][row]]
            outputs.append(clipped(total((word, 1) for word in terms), core.word_bits))
    for promise, m in zip(promises, core.output_feedback, strict=True):
        keep(promise, [clipped(word, STATE_BITS) for word in outputs[m :: core.outputs]])
    return Graph(outputs, states)


def _changes(track: Track) -> Iterator[Word]:
    for row, word in enumerate(track):
        change = total([(word, 1), (earlier(track, row, 1), -1)])
        yield change if row else select(constant(1).late(1), change, constant(0))


def _envelope(i: Word, q: Word, spare: int) -> Word:
    """The root of I^2 + Q^2, without the low bits that the reservoir would drop."""
    power = total([(multiplied(i, i), 1), (multiplied(q, q), 1)], 0, 2 * spare)
    return clipped(Word(Root((power,), 0, isqrt(power.high))), STATE_BITS - spare) << spare


def _readout(core: Forecaster, states: list[Word], period: int) -> Iterator[Word]:
    """Each output of the expert that the gate picks. A long period lets multipliers be shared."""
    readout, sums = core.readout, []
    for weights, bias, shift in zip(
        readout.weights.tolist(), readout.biases.tolist(), readout.shifts.tolist(), strict=True
    ):
        terms = list(zip(states, weights, strict=True))
        adders = sum(len(list(signed_digits(weight))) for weight in weights)
        multipliers = -(-sum(map(bool, weights)) // period)
        shared = adders > ADDERS_WORTH_A_MULTIPLIER * multipliers
        sums.append(
            shared_total(terms, bias, shift, period) if shared else total(terms, bias, shift)
        )
    gate = zip(core.gate.nodes, core.gate.thresholds, strict=True)
    above = [total([(states[node], -1)], threshold, STATE_BITS) for node, threshold in gate]
    for m in range(core.outputs):
        experts = sums[m :: core.outputs]
        for bit in above:
            experts = [select(bit, *experts[n : n + 2][::-1]) for n in range(0, len(experts), 2)]
        yield experts[0]
