from hypothesis import strategies as st

from bitpond.model import Fixed, Stochastic
from bitpond.model.network.arithmetic import LENGTHS

seeds = st.integers(0, 2**32)
arithmetics = st.one_of(
    st.builds(Stochastic, length=st.sampled_from(LENGTHS), noisy=st.booleans()),
    st.builds(Fixed, width=st.integers(6, 16)),
)
reservoir_options = st.fixed_dictionaries(
    {
        "arithmetic": arithmetics,
        "channels": st.integers(1, 4),
        "delays": st.integers(0, 4),
        "active": st.sampled_from([1, 7, 45]),
        "fan_in": st.integers(1, 5),
        "lag": st.sampled_from([1, 2, 5]),
        "products": st.sampled_from([0, 0.3]),
        "layered": st.booleans(),
    }
)
