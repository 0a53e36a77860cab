"""What holds for every input and every pattern of stalls, for ever."""

import pytest
from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib.crc.catalog import CRC3_GSM
from designs import (
    random_classifier,
    random_delay_classifier,
    random_dense,
    random_forecaster,
    random_matcher,
    random_memory,
)
from proofs import holds

from bitpond.hdl import hardware
from bitpond.hdl.base.lanes import gathered
from bitpond.hdl.base.pipeline import counter, handshake, history, piped, staged
from bitpond.hdl.link.frames import FrameReceiver
from bitpond.hdl.link.ring import Ring
from bitpond.model import Fixed, engine_of
from bitpond.model.protocol import FLAG

TINY = {"arithmetic": Fixed(width=6), "delays": 0, "active": 1, "fan_in": 1}
CORES = {
    "forecaster": lambda: random_forecaster(0, **TINY),
    "classifier": lambda: random_classifier(0, classes=2, step_bits=1, **TINY),
    "delay": lambda: random_delay_classifier(0, 2, 1, 1, nodes=1, width=5, taps=[5], slip=0),
    "dense": lambda: random_dense(0, (2, 2)),
    "pll_memory": lambda: random_memory(0, 2, 1, steps=8),
    "pll_matcher": lambda: random_matcher(0, 3, steps=8),
}


def core_keeps_count(core, most_behind):
    """Every answer is owed, is whole, and holds still until taken; none is owed when it is idle."""
    m, ports, bad = Module(), core.ports, Signal()
    m.submodules.core = chip = hardware(core)
    valid, ready, word = Signal(), Signal(), Signal(len(Value.cast(chip.i.p)))
    with m.If(~chip.i.valid | chip.i.ready):  # a source keeps its offer up
        m.d.sync += [chip.i.valid.eq(valid), chip.i.p.eq(word)]
    m.d.comb += chip.o.ready.eq(ready)
    taken, sent = chip.i.valid & chip.i.ready, chip.o.valid & ready
    row = taken & counter(m, ports.input_words // engine_of(core).beat_words, taken)[1]
    asked = row & (chip.i.p.marks.end_sequence | (not ports.per_sequence))
    last, owed = counter(m, ports.output_words, sent)[1], Signal(range(most_behind + 2))
    m.d.sync += owed.eq(owed + asked - (sent & last))
    stalled = staged(m, chip.o.valid & ~ready)
    m.d.comb += bad.eq(
        chip.o.valid & ((owed == 0) | (chip.o.p.last != last))
        | stalled & ~chip.o.valid
        | chip.idle & (owed != 0)
        | (owed > most_behind)
    )
    # Products and stored words may be anything, but for the queue that also holds `last`.
    return holds(m, [valid, ready, word], bad, "t:$mul t:$mem_v2 %u r:MEMID=*answers* %d")


SLOW = ("forecaster", "delay", "pll_matcher")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in CORES]
)
def test_a_core_answers_every_row_exactly_once(name):
    assert core_keeps_count(CORES[name](), 4)


def test_that_proof_can_fail():
    assert not core_keeps_count(CORES["forecaster"](), 1)  # it overlaps two rows


def keeps_order(m, put, took, marked_in, marked_out, room):
    """One word, at any time, is marked. It must come out after just those that were before it."""
    inside, ahead, tracking = Signal(range(room + 2)), Signal(range(room + 2)), Signal()
    m.d.sync += inside.eq(inside + put - took)
    with m.If(put & marked_in):
        m.d.sync += [tracking.eq(1), ahead.eq(inside - took)]
    with m.Elif(took & tracking):
        m.d.sync += [ahead.eq(ahead - 1), tracking.eq(ahead != 0)]
    return inside, tracking, took & ((inside == 0) | (marked_out != (tracking & (ahead == 0))))


@pytest.mark.parametrize("stage", [piped, lambda m, source, word: gathered(m, source, word, 1)])
def test_a_register_stage_neither_drops_nor_repeats(stage):
    m, source, mark, bad = Module(), handshake(1).create(), Signal(), Signal()
    sink = stage(m, source, source.p)
    put, took = source.valid & source.ready, sink.valid & sink.ready
    inside, tracking, wrong = keeps_order(m, put, took, source.p, sink.p, 1)
    m.d.comb += [source.p.eq(mark & ~tracking), bad.eq(wrong | (inside != sink.valid))]
    assert holds(m, [source.valid, sink.ready, mark], bad)


@pytest.mark.parametrize(("room", "safe"), [(2, True), (4, False)])
def test_the_links_buffer_keeps_order_unless_it_is_overfilled(room, safe):
    m, write, mark, bad = Module(), Signal(), Signal(), Signal()
    m.submodules.ring = ring = Ring(2, "auto", offset_bits=3)
    took = ring.o.valid & ring.o.ready
    inside, tracking, wrong = keeps_order(
        m, ring.write.valid, took, ring.write.data[0], ring.o.p[0], room
    )
    m.d.comb += [ring.write.valid.eq(write & (inside < room)), ring.write.data.eq(mark & ~tracking)]
    m.d.comb += [ring.limit.eq(ring.head), bad.eq(wrong)]
    assert holds(m, [write, mark, ring.o.ready], bad) == safe


@pytest.mark.parametrize(("start", "recovers"), [(FLAG, True), (0x7D, False)])
def test_after_any_bytes_a_flag_leaves_the_frame_receiver_as_good_as_new(start, recovers):
    """A twin is held in reset until some such byte. From then on the two cannot be told apart.

    The CRC is Amaranth's own component. With all 32 bits of it, the prover does not finish.
    """
    m, (offer, join, joined, bad), byte = Module(), (Signal() for _ in range(4)), Signal(8)
    used, fresh, valid = FrameReceiver(CRC3_GSM), FrameReceiver(CRC3_GSM), Signal()
    m.submodules += [used, ResetInserter(~joined)(fresh)]
    m.d.comb += valid.eq(offer & ~history(m, valid, 3)[1:].any())
    with m.If(valid & join & (byte == start)):
        m.d.sync += joined.eq(1)

    def seen(r):
        m.d.comb += [r.i.valid.eq(valid), r.i.data.eq(byte)]
        verdict = Mux(r.ended & r.intact, Cat(1, r.kind, r.offset), 0)
        return Cat(r.crc.crc, r.ended, verdict, Mux(r.body.valid, Cat(1, r.body.data), 0))

    m.d.comb += bad.eq(history(m, joined, 2)[-1] & (seen(used) != seen(fresh)))
    assert holds(m, [offer, join, byte], bad) == recovers
