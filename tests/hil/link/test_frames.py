from hypothesis import given
from hypothesis import strategies as st

from hil.link import messages
from hil.link.frames import Decoder, crc16, encode

bodies = st.binary(min_size=1, max_size=messages.FRAME_MAX - 2)


def test_the_crc_has_its_published_check_value():
    assert crc16(b"123456789") == 0x29B1


@given(st.binary(max_size=400), st.lists(bodies, min_size=1, max_size=5))
def test_whole_frames_are_read_whatever_came_before(noise, sent):
    assert Decoder().feed(noise + b"".join(map(encode, sent)))[-len(sent) :] == sent


@given(st.binary(min_size=1, max_size=30), st.data())
def test_a_frame_with_a_changed_byte_is_counted_and_dropped(body, data):
    frame, decoder = bytearray(encode(body)), Decoder()
    frame[data.draw(st.integers(1, len(frame) - 2))] ^= data.draw(st.integers(1, 255))
    assert decoder.feed(bytes(frame)) == []
    assert decoder.bad_frames


@given(st.sampled_from(list(messages.KINDS)), st.data())
def test_messages_survive_packing_and_a_wrong_length_is_refused(kind, data):
    size = messages.layout(kind).size
    body = bytes([messages.KINDS[kind], *data.draw(st.lists(st.integers(0, 126), min_size=size, max_size=size))])
    assert type(messages.unpack(body)) is kind
    assert messages.pack(messages.unpack(body)) == body
    # An Identity may have any length, so that firmware of any version can be named.
    assert messages.unpack(body + b"\0") == (messages.unpack(body) if kind is messages.Identity else None)


def test_a_stream_with_no_delimiter_does_not_pile_up():
    decoder = Decoder()
    for _ in range(100):
        decoder.feed(b"x" * 10_000)
    assert len(decoder._partial) < 200
    assert decoder.feed(encode(b"ok")) == [b"ok"]
