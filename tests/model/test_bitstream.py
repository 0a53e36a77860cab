import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitpond.model import InputError
from bitpond.model import bitstream as sc

NUMBERS = sc.lfsr(8)
REVERSED = sc.reverse_bits(NUMBERS, 8)
levels = st.integers(0, 256)


@pytest.mark.parametrize("bits", range(1, 17))
def test_an_lfsr_visits_every_number_once(bits):
    assert sorted(sc.lfsr(bits)) == list(range(2**bits))
    assert sorted(sc.lfsr(bits, with_zero=False)) == list(range(1, 2**bits))


def test_the_four_bit_lfsr_follows_its_polynomial():
    expected = [1, 2, 4, 9, 3, 6, 13, 10, 5, 11, 7, 15, 14, 12, 8]
    assert sc.lfsr(4, with_zero=False).tolist() == expected


def test_a_plain_lfsr_refuses_the_seed_that_would_lock_it():
    with pytest.raises(InputError, match="seed"):
        sc.lfsr(8, 0, with_zero=False)


@given(levels)
def test_a_whole_period_holds_its_value_exactly(level):
    assert sc.count(sc.sng(level, NUMBERS)) == level
    assert sc.unipolar_value(sc.unipolar_stream(level / 256, NUMBERS)) == level / 256
    assert sc.bipolar_value(sc.bipolar_stream(level / 128 - 1, NUMBERS)) == level / 128 - 1


def test_reversed_wiring_multiplies_to_within_a_few_counts():
    a, b = np.arange(257)[:, None], np.arange(257)
    products = sc.count(sc.and_multiply(sc.sng(a, NUMBERS), sc.sng(b, REVERSED)))
    assert np.abs(products - a * b / 256).max() < 3.2
    assert (products - a * b / 256).std() < 0.6


@given(st.floats(-1, 1), st.floats(-1, 1))
def test_xnor_multiplies_bipolar_values(a, b):
    product = sc.xnor_multiply(sc.bipolar_stream(a, NUMBERS), sc.bipolar_stream(b, REVERSED))
    assert sc.bipolar_value(product) == pytest.approx(a * b, abs=0.06)


@given(levels, levels, levels)
def test_a_mux_adds(a, b, share):
    mixed = sc.mux_add(sc.sng(a, NUMBERS), sc.sng(b, NUMBERS), sc.sng(share, REVERSED))
    assert sc.count(mixed) == pytest.approx((a * share + b * (256 - share)) / 256, abs=3.2)


@given(st.lists(st.integers(0, 64), min_size=1, max_size=4))
def test_slots_hold_their_widths_and_never_overlap(widths):
    slots = sc.slots(widths, REVERSED)
    assert sc.count(slots).tolist() == widths
    assert slots.sum(axis=0).max() <= 1


def test_correlation_tells_shared_opposed_and_unrelated_streams_apart():
    a = sc.sng(96, NUMBERS)
    assert sc.correlation(a, sc.sng(160, NUMBERS)) == 1
    assert sc.correlation(a, ~sc.sng(160, NUMBERS)) == -1
    assert abs(sc.correlation(a, sc.sng(160, REVERSED))) < 0.05
    assert sc.correlation(a, sc.sng(0, NUMBERS)) == 0
