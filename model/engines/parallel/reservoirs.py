"""Either sort of reservoir as a graph: logic of its own for every neuron."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from bitpond.model.base.spec import Ints, signed_range
from bitpond.model.delay.spec import DelayLoop
from bitpond.model.network.activation import DRIVE_BITS, SEGMENT_BITS
from bitpond.model.network.arithmetic import STATE_BITS, Fixed, Stochastic
from bitpond.model.network.spec import BIAS_FRACTION, GAIN_FRACTION, LEAK_FRACTION, Reservoir

from .graph import (
    Promise,
    Streams,
    Word,
    clipped,
    constant,
    levels,
    look_up,
    multiplied,
    trailing_zeros,
)
from .sums import total, within, wrapped

FRACTION = STATE_BITS - 1
MOST_LEVELS = 1024
"""A mean with no more levels looks its neuron's response up directly."""

Track = Sequence[Word]
"""A signal's word in each of the rows that a transfer carries."""


def earlier(track: Track, row: int, lag: int) -> Word:
    """What a signal was, some rows before one of a transfer's."""
    transfers, place = divmod(row - int(lag), len(track))
    return track[place].late(-transfers)


def promised(rows: int, bits: int) -> Track:
    """A 16-bit signal that is yet to be made, of which only the top bits are kept."""
    return [Word(Promise((), *signed_range(bits))) << STATE_BITS - bits for _ in range(rows)]


def keep(promise: Track, track: Track) -> Track:
    """Say which signal was promised."""
    for owed, word in zip(promise, track, strict=True):
        assert isinstance(owed.op, Promise)
        owed.op.kept.append(word >> owed.shift)
    return track


def network_states(r: Reservoir, channels: list[Track], lanes: int) -> list[Track]:
    """Every node's state."""
    rows, spare = len(channels[0]), STATE_BITS - r.arithmetic.state_bits
    tracks: list[Track] = [[word >> spare << spare for word in track] for track in channels]
    tracks += [promised(rows, r.arithmetic.state_bits) for _ in range(r.neurons)]
    origins = _origins(r)

    def read(row: int, node: int, lag: int) -> Word:
        origin = origins[node]
        return earlier(tracks[origin[0]], row, lag + origin[1]) if origin else constant(0)

    for i, node in enumerate(range(r.first_active, r.nodes)):
        states = []
        for row in range(rows):
            operands = list(map(partial(read, row), r.sources[i], r.lags[i]))
            turns = (row * r.neurons + node - r.channels, rows * r.neurons)
            response = _response(r, i, _mean(r, i, operands, lanes, turns))
            states.append(_leaked(read(row, node, 1), response, int(r.leaks[i])) >> spare << spare)
        tracks[node] = keep(tracks[node], states)
    return [[read(row, node, 0) for row in range(rows)] for node in range(r.nodes)]


def _origins(r: Reservoir) -> list[tuple[int, int] | None]:
    """For each node, which one it repeats and how late. A ring of delays repeats nothing."""
    found: dict[int, tuple[int, int] | None] = {n: (n, 0) for n in range(r.nodes)}
    delays = dict(enumerate(r.delays.tolist(), r.channels))
    for node in list(delays):
        chain = []
        while node in delays:
            chain.append(node)
            found[node], node = None, delays.pop(node)
        for lag, repeater in enumerate(reversed(chain), 1):
            found[repeater] = (origin := found[node]) and (origin[0], origin[1] + lag)
    return list(found.values())


def _mean(
    r: Reservoir, i: int, operands: list[Word], lanes: int, turns: tuple[int, int]
) -> Callable[[int], Word]:
    """A neuron's mean in units of its last bit, as a function of what else to add to it."""
    arithmetic, weights, product = r.arithmetic, r.weights[i].tolist(), i in r.products
    bits = arithmetic.operand_bits
    operands = [word >> STATE_BITS - bits for word in operands]
    terms, drop = list(zip(operands, weights, strict=True)), bits - 1
    if isinstance(arithmetic, Fixed):
        if product:
            terms = [(multiplied(operands[0], total(terms, 0, drop)), 1)]
        return lambda offset: total(terms, offset << drop, drop)
    half, terms = arithmetic.length // 2, [term for term in terms if term[1]]
    if lanes == arithmetic.length and not (product or arithmetic.noisy):
        ones = total((count, 1) for count in _folded_streams(arithmetic, terms))
    else:
        if product:
            coarse = bits - arithmetic.weight_bits
            terms.insert(0, (total([(operands[0], 1)], half + (1 << coarse >> 1), coarse), 0))
        words, slots = zip(*terms, strict=True)
        ones = Word(Streams(words, 0, 2 * half - 1, arithmetic, lanes, slots, product, *turns))
    return lambda offset: total([(ones, 1)], offset - half)


def _folded_streams(streams: Stochastic, terms: list[tuple[Word, int]]) -> list[Word]:
    """With a lane for every bit all random numbers are constants, so each slot is a table."""
    bits, counts, start = streams.operand_bits, [], 0
    numbers = (np.arange(streams.length)[:, None] >> np.arange(bits) & 1) @ (
        1 << np.arange(bits)[::-1]
    )
    for word, weight in terms:
        end = start + abs(weight) * streams.length // streams.weight_unit
        level = (levels(word) ^ -(weight < 0)) + streams.length // 2
        counts.append(look_up(word, np.sort(numbers[start:end]).searchsorted(level)))
        start = end
    return counts


def _response(r: Reservoir, i: int, mean: Callable[[int], Word]) -> Word:
    """The activation's output, by the cheapest logic that gives all the bits that matter."""
    unit = STATE_BITS - r.arithmetic.operand_bits
    spare = (STATE_BITS - r.arithmetic.state_bits) * (r.leaks[i] == 1 << LEAK_FRACTION).item()
    gain, bias = int(r.gains[i]) << unit, int(r.biases[i]) << FRACTION - BIAS_FRACTION
    table, plain = r.tables[r.activations[i]], mean(0)
    means = levels(plain)
    wanted = _interpolated(table, (means * gain >> GAIN_FRACTION) + bias) >> spare
    if (step := gain >> GAIN_FRACTION) and gain == 1 << trailing_zeros(gain):
        # A straight or V-shaped table takes no more than a clip, and its bias joins the sum.
        offset, bits = bias // step, STATE_BITS - spare
        for shift in range(trailing_zeros(step) - spare - 2, trailing_zeros(step) - spare + 1):
            drives = means + offset << max(shift, 0) >> max(-shift, 0)
            for fold, shape in [(False, drives), (True, np.maximum(drives, ~drives))]:
                if np.array_equal(wanted, shape.clip(*signed_range(bits))):
                    return clipped(mean(offset) << shift, bits, fold=fold) << spare
    if isinstance(r.arithmetic, Stochastic):  # looked up by the count itself, with no adder
        return look_up(mean(r.arithmetic.length // 2), wanted)
    if len(means) <= MOST_LEVELS:
        return look_up(plain, wanted) << spare
    drive = clipped(total([(plain, gain)], bias << GAIN_FRACTION, GAIN_FRACTION), DRIVE_BITS)
    knots = levels(knot := drive >> SEGMENT_BITS) + len(table) // 2
    rise = multiplied(look_up(knot, np.diff(table)[knots]), wrapped(drive, SEGMENT_BITS))
    response = total([(look_up(knot, table[knots]), 1), (rise >> SEGMENT_BITS, 1)])
    return within(response, int(table.min()), int(table.max()))


def _interpolated(table: Ints, drives: Ints) -> Ints:
    knots, along = np.divmod(drives.clip(*signed_range(DRIVE_BITS)), 1 << SEGMENT_BITS)
    knots += len(table) // 2
    return table[knots] + (np.diff(table)[knots] * along >> SEGMENT_BITS)


def _leaked(old: Word, new: Word, leak: int) -> Word:
    if leak == 1 << LEAK_FRACTION:
        return new
    change = total([(new, 1), (old, -1)])
    blend = total([(old, 1 << LEAK_FRACTION), (change, leak)], 0, LEAK_FRACTION)
    return within(blend, *signed_range(STATE_BITS))


def loop_states(loop: DelayLoop, channels: list[Track]) -> list[Track]:
    """Every virtual node's state: a frame's nodes stand side by side, as if all were real."""
    rows, nodes, spare = len(channels[0]), loop.nodes, STATE_BITS - loop.width
    places = [(row, k) for row in range(rows) for k in range(nodes)]
    promise, phases = promised(len(places), loop.width), []
    for n, (row, k) in enumerate(places):
        mask = zip(loop.sources[k], loop.shifts[k].tolist(), loop.negative[k], strict=True)
        terms = [(channels[c][row] >> shift, 1 - 2 * negative) for c, shift, negative in mask]
        echo = earlier(promise, n, nodes * loop.delay_frames) >> spare + loop.fraction
        phase = total([*terms, (echo, 1)], loop.offsets[k] - loop.negative[k].sum())
        phases.append(wrapped(phase, loop.width))
    responses = []
    for n, phase in enumerate(phases):
        if loop.difference:
            before = earlier(phases, n, loop.difference)
            phase = wrapped(total([(phase, 1), (before, -1)]), loop.width)
        responses.append(look_up(phase, loop.table[levels(phase)]))
    states = [
        total(
            [(earlier(responses, n, j), tap) for j, tap in enumerate(loop.taps)], 0, loop.tap_bits
        )
        << spare
        for n in range(len(places))
    ]
    keep(promise, states)
    return [states[k::nodes] for k in range(nodes)]
