"""The parallel engine's sums, schedule and limits."""

import numpy as np
import pytest
from designs import CORES, loop_free_forecaster
from hypothesis import given
from hypothesis import strategies as st

from bitpond.model import InputError, engine_of
from bitpond.model.engines.parallel.graph import Add, Clip, Constant, Input, Word
from bitpond.model.engines.parallel.sums import signed_digits, total


def value(word, inputs):
    """What a sum of inputs comes to, checking every register against its bounds."""
    op = word.op
    if isinstance(op, Add):
        a, b = (value(operand, inputs) for operand in op.operands)
        result = a - b if op.subtract else a + b
    else:
        result = op.low if isinstance(op, Constant) else inputs[op.index]
    assert op.low <= result <= op.high
    return result >> word.drop << word.shift


@given(st.integers(-(2**20), 2**20))
def test_signed_digits_add_up_and_no_two_are_neighbours(number):
    digits = list(signed_digits(number))
    assert sum((-1) ** negative << place for place, negative in digits) == number
    assert (np.diff([place for place, _ in digits]) > 1).all()


@given(
    st.lists(
        st.tuples(st.integers(-999, 999), st.sampled_from([-128, -1, 0, 77, 127])), max_size=6
    ),
    st.integers(-(2**16), 2**16),
    st.integers(0, 12),
)
def test_sums_are_exact_and_never_leave_their_bounds(terms, offset, drop):
    words = [(Word(Input((), -128, 127, n)), weight) for n, (weight, _) in enumerate(terms)]
    exact = sum(weight * x for weight, x in terms) + offset >> drop
    assert value(total(words, offset, drop), [x for _, x in terms]) == exact


def test_straight_tables_cost_no_more_than_a_clip():
    engine = engine_of(loop_free_forecaster(1, products=0, active=30), name="parallel")
    assert {type(op) for op in engine.schedule.ops} <= {Input, Constant, Add, Clip}


def test_the_identity_covers_the_engine_its_width_and_every_constant():
    core = loop_free_forecaster(1)
    other = core.replace(readout=core.readout.replace(biases=core.readout.biases + 1))
    engines = [engine_of(core), engine_of(other, name="parallel")]
    engines += [engine_of(core, None, "parallel", width) for width in (1, 2)]
    assert len({engine.shape_id() for engine in engines}) == len(engines)


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("learner", {"name": "parallel"}, "only forecasters that do not learn"),
        ("classifier", {"name": "parallel"}, "only forecasters"),
        ("fixed", {"name": "fast"}, "serial, parallel"),
        ("fixed", {"samples_per_clock": 2}, "need --engine parallel"),
        ("fixed", {"name": "parallel", "samples_per_clock": 2}, "without loops"),
        ("fixed", {"name": "parallel", "samples_per_clock": 0}, "from 1 to 16"),
        ("stochastic", {"name": "parallel", "lanes": 3}, "1, 2, 4, 8, 16"),
    ],
)
def test_what_it_cannot_run_is_refused(name, options, complaint):
    with pytest.raises(InputError, match=complaint):
        engine_of(CORES[name](), **options)
