from hypothesis import strategies as st

from bitpond.model import Fixed, Stochastic
from bitpond.model.arithmetic import LENGTHS

seeds = st.integers(0, 2**32)
arithmetics = st.sampled_from(LENGTHS).map(lambda n: Stochastic(length=n)) | st.integers(6, 16).map(
    lambda n: Fixed(width=n)
)
reservoir_options = st.fixed_dictionaries(
    {
        "arithmetic": arithmetics,
        "channels": st.integers(1, 4),
        "delays": st.integers(0, 4),
        "active": st.sampled_from([1, 7, 45]),
        "fan_in": st.integers(1, 5),
    }
)
