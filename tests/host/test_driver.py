"""The serial driver against the board's Verilog, through its UART pins."""

import os

import numpy as np
import pytest
from designs import CORES, KINDS_THEN_VARIANTS, random_forecaster
from wires import SimulatedWire, fresh_board

from bitpond.boards.catalog import BOARDS
from bitpond.boards.top import Timing, link_verilog
from bitpond.host.driver import BoardDriver, connect
from bitpond.model import Fixed, LinkError, engine_of
from bitpond.model.protocol import Frame, Kind
from bitpond.sim.emulator import UartBoard
from bitpond.sim.equivalence import Comparison, compare
from bitpond.sim.vectors import stimulus

SLOW_BAUD = 115_200  # makes the driver's time-outs short in clocks


def driver_for(name, **wire):
    core, wire = CORES[name](), SimulatedWire(fresh_board(name), **wire)
    return core, wire, BoardDriver(core, wire)


def assert_runs(core, driver, samples, seed=0):
    rows, marks = stimulus(core.ports, samples, seed)
    driver.reset()
    assert np.array_equal(driver.run(rows, marks).outputs, core.model().run(rows, marks).outputs)


@pytest.mark.parametrize("name", KINDS_THEN_VARIANTS)
def test_states_and_outputs_over_the_link(name):
    core, _, driver = driver_for(name)
    assert compare(core, driver, *stimulus(core.ports, 60), reset_at=25) == Comparison(60, 0, None)
    assert_runs(driver.learnt(), driver, min(500, 50_000 // engine_of(core).rough_clocks()))


@pytest.mark.parametrize("name", ["learner", "dense"])
def test_learnt_weights_equal_the_models_after_a_long_run_and_outlast_a_new_connection(name):
    core, wire, driver = driver_for(name)
    (rows, marks), model = stimulus(core.ports, 3000), core.model()
    assert np.array_equal(driver.run(rows, marks).outputs, model.run(rows, marks).outputs)
    assert BoardDriver(core, wire).learnt() == model.learnt() != core
    assert BoardDriver(core, wire, load=True).learnt() == core


def test_the_latest_states_can_be_read_on_their_own():
    core, _, driver = driver_for("stochastic")
    assert not driver.read_states().any()
    rows, marks = stimulus(core.ports, 9)
    driver.run(rows, marks)
    assert np.array_equal(
        driver.read_states(), core.model().run(rows, marks, states=True).states[-1]
    )


def test_the_streams_offsets_wrap_round():
    core, _, driver = driver_for("stochastic")
    assert_runs(core, driver, 17_000)


def test_a_new_design_of_the_same_shape_loads_and_a_board_reset_is_noticed():
    core, wire, driver = driver_for("stochastic", baud=SLOW_BAUD)
    other = next(
        candidate
        for seed in range(2, 50)
        if engine_of(candidate := random_forecaster(seed)).shape_id() == engine_of(core).shape_id()
    )
    with pytest.raises(LinkError, match="same shape but with other weights"):
        BoardDriver(other, wire)
    driver = BoardDriver(core, wire)
    driver.load(other)
    assert_runs(other, driver, 50)
    wire.board.power_cycle()
    with pytest.raises(LinkError, match="other weights"):
        driver.reset()
    with pytest.raises(LinkError, match="reset it"):
        driver.run(*stimulus(core.ports, 1))
    assert_runs(other, BoardDriver(other, wire, load=True), 50)


def test_a_whole_design_of_200_neurons_loads_in_a_fraction_of_a_second_of_the_wires_time():
    first = random_forecaster(0, arithmetic=Fixed(), active=180, delays=20, outputs=1)
    second = random_forecaster(1, arithmetic=Fixed(), active=170, delays=30, outputs=1)
    tables = {"tables": first.reservoir.tables[::-1], "activations": np.zeros(170, int)}
    second = second.replace(reservoir=second.reservoir.replace(**tables))
    verilog = link_verilog(engine_of(first), BOARDS["icebreaker"], Timing(24, 3_000_000))
    wire = SimulatedWire(UartBoard(verilog.encode(), 8), delay=0.016)
    driver = BoardDriver(second, wire, load=True)
    assert wire.now() < 0.25
    assert_runs(second, driver, 50)


def test_another_shape_is_noticed_before_any_data_is_sent():
    with pytest.raises(LinkError, match="holds another design"):
        BoardDriver(CORES["fixed"](), SimulatedWire(fresh_board("stochastic")))


def test_a_board_reset_ends_the_run_and_the_next_starts_afresh():
    core, wire, driver = driver_for("stochastic")
    driver.run(*stimulus(core.ports, 10))
    wire.board.power_cycle()
    with pytest.raises(LinkError, match="was reset"):
        driver.run(*stimulus(core.ports, 10))
    assert_runs(core, driver, 20)


def test_a_new_host_takes_over_from_one_that_died_in_mid_frame():
    core, wire, _ = driver_for("stochastic")
    wire.write(Frame(Kind.OPEN, 0).encode() + Frame(Kind.DATA, 0, bytes([0, 1] * 99)).encode())
    wire.write(Frame(Kind.DATA, 198, bytes(range(99))).encode()[:50])
    assert_runs(core, BoardDriver(core, wire), 30)


@pytest.mark.parametrize("error", [-0.02, 0.02])
def test_a_baud_rate_two_percent_off(error):
    core, board = CORES["stochastic"](), fresh_board("stochastic", 16, 16384)
    board.clocks_per_bit *= 1 + error
    wire = SimulatedWire(board)
    assert_runs(core, BoardDriver(core, wire), 500)
    assert wire.now() < 0.05  # so nothing had to be sent twice


def test_a_slow_round_trip_leaves_the_wire_busy():
    core = CORES["stochastic"]()
    wire = SimulatedWire(fresh_board("stochastic", 16, 16384), delay=0.016)
    driver = BoardDriver(core, wire)
    start = wire.now()
    driver.run(*stimulus(core.ports, 10_000))
    assert 10_000 * 5 * wire.seconds_per_byte / (wire.now() - start) > 0.8


def test_a_port_that_never_answers_or_is_not_there():
    master, slave = os.openpty()
    with pytest.raises(LinkError, match=r"no answer.*baud rate"):
        connect(CORES["fixed"](), os.ttyname(slave), baud=115_200)
    name = os.ttyname(slave)
    os.close(master)
    os.close(slave)
    with pytest.raises(LinkError, match="no such device"):
        connect(CORES["fixed"](), name + "-gone")
