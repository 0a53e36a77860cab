"""The link under seeded faults, against the board's Verilog."""

import threading
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from designs import CORES
from wires import FaultyWire, Killed, fresh_board

from bitpond.host.driver import BoardDriver, connect
from bitpond.model import LinkError
from bitpond.sim.emulator import Emulator
from bitpond.sim.vectors import stimulus

ENDINGS = dict.fromkeys(["drop", "flip", "repeat", "stall"], "right")
ENDINGS |= {"reset": "was reset", "unplug": "stopped answering", "kill": "killed"}


@pytest.mark.parametrize("count", [28, pytest.param(504, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["stochastic", "classifier"])
def test_every_fault_is_recovered_from_or_ends_the_run_with_its_cause(name, count):
    core, wire = CORES[name](), FaultyWire(fresh_board(name), seed=count)
    driver, seen = BoardDriver(core, wire), Counter()

    def ending(seed):
        rows, marks = stimulus(core.ports, 300, seed)
        try:
            outputs = driver.run(rows, marks).outputs
        except LinkError as error:
            return str(error)
        except Killed:
            return "killed"
        return "right" if np.array_equal(outputs, core.model().run(rows, marks).outputs) else "bad"

    for seed, (fault, expected) in zip(range(count), [*ENDINGS.items()] * count, strict=False):
        driver.reset()
        wire.arm(fault, to_chip=seed % 2, after=wire.rng.integers(400))
        start, found = wire.now(), ending(seed)
        assert expected in found, (seed, fault)
        assert wire.now() - start < 5
        seen[fault] += 1
        if found != "right":
            wire.unplugged = False
            driver = BoardDriver(core, wire)
    assert wire.committed == count == 7 * min(seen.values())


def test_faults_that_come_while_others_are_being_recovered_from():
    core, wire = CORES["stochastic"](), FaultyWire(fresh_board("stochastic"), seed=0)
    carry = wire.carry

    def rearming(sent):
        for way in {0, 1} - wire.armed.keys():
            wire.arm(wire.rng.choice(["drop", "flip", "repeat"]), way, wire.rng.integers(2000))
        return carry(sent)

    wire.carry = rearming
    rows, marks = stimulus(core.ports, 2000)
    outputs = BoardDriver(core, wire).run(rows, marks).outputs
    assert np.array_equal(outputs, core.model().run(rows, marks).outputs)
    assert wire.committed > 40


def test_a_real_port_that_vanishes_in_mid_run():
    core, emulator = CORES["stochastic"](), Emulator(fresh_board("stochastic"), 1000)
    with closing(emulator), closing(connect(core, emulator.port)) as driver:
        threading.Timer(0.1, emulator.close).start()
        with pytest.raises(LinkError, match="was the board unplugged"):
            driver.run(*stimulus(core.ports, 100_000))
