"""The size of a complex sample, by shifts and additions."""

from amaranth import Array, Cat, Module, Mux, Signal, Value

from bitpond.hdl.base.pipeline import counter, history, staged
from bitpond.model.network.arithmetic import STATE_BITS
from bitpond.model.stages.spec import Envelopes

from .words import InputStageHardware


class EnvelopesHardware(InputStageHardware):
    """An envelope takes 38 clocks: one for each bit of the squares, and of the root."""

    spec: Envelopes

    def elaborate(self, platform: object) -> Module:
        m, pairs = Module(), self.spec.pairs
        words = self.caught(m, {c for pair in pairs for c in pair})
        squaring, rooting, done = Signal(), Signal(), Signal()
        pair, last_pair = counter(m, len(pairs), done & self.o.ready)
        step, last_step = counter(m, STATE_BITS, squaring)
        _, last_digit = counter(m, STATE_BITS, rooting)

        terms = []
        for side in zip(*pairs, strict=True):
            word = Value.cast(Array(words[c][:STATE_BITS] for c in side)[pair])
            size = staged(m, ((word ^ word[-1].replicate(STATE_BITS)) + word[-1])[:STATE_BITS])
            terms.append(Mux(staged(m, squaring & size.bit_select(~step, 1)), size, 0))
        power, term = Signal(2 * STATE_BITS), staged(m, terms[0] + terms[1])
        squared = history(m, squaring, 2)
        m.d.sync += power.eq(Mux(squared[2], power.shift_left(1) + term, power.shift_left(2)))

        root, rest = Signal(STATE_BITS), Signal(STATE_BITS + 1)
        lowered = Cat(power[-2:], rest)
        trial = lowered - Cat(1, 0, root)
        with m.If(rooting):
            m.d.sync += [root.eq(Cat(trial >= 0, root)), rest.eq(Mux(trial >= 0, trial, lowered))]
        with m.Elif(squaring):
            m.d.sync += [root.eq(0), rest.eq(0)]

        due = self.append(m, root[:-1] | root[-1].replicate(STATE_BITS - 1), done, last_pair)
        with m.FSM() as fsm:
            with m.State("wait"), m.If(due):
                m.next = "square"
            with m.State("square"), m.If(last_step):
                m.next = "add"
            with m.State("add"), m.If(~squared[1]):
                m.next = "root"
            with m.State("root"), m.If(last_digit):
                m.next = "offer"
            with m.State("offer"), m.If(self.o.ready):
                m.next = "wait"
        m.d.comb += Cat(squaring, rooting, done).eq(
            Cat(map(fsm.ongoing, ["square", "root", "offer"]))
        )
        return m
