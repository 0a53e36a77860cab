from hypothesis import given, settings
from hypothesis import strategies as st

from bitpond.model.protocol import MAX_PAYLOAD, Frame, FrameParser

awkward = st.lists(st.sampled_from([0x7E, 0x7D, 0x5E, 0x5D, 0]), max_size=MAX_PAYLOAD).map(bytes)
frames = st.builds(Frame, st.integers(0, 3), st.integers(0, 65535), awkward | st.binary())


@settings(max_examples=200)
@given(st.binary() | awkward, frames, st.integers(0, 600))
def test_a_frame_is_found_after_any_bytes_however_it_is_cut(garbage, frame, cut):
    parser, wire = FrameParser(), garbage + frame.encode()
    assert parser.feed(wire[:cut]) + parser.feed(wire[cut:]) == [frame]


@given(frames, st.data())
def test_a_frame_with_a_flipped_bit_is_dropped(frame, data):
    wire = bytearray(frame.encode())
    wire[data.draw(st.integers(1, len(wire) - 2))] ^= 1 << data.draw(st.integers(0, 7))
    assert FrameParser().feed(bytes(wire)) == []
