import random
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, spoken

from edgegas import EdgegasError
from edgegas.board import protocol
from edgegas.reading.options import ReadOptions
from edgegas.reading.stream import StreamDecoder
from edgegas.samples.origin import Expected, Origin

VALUES = np.arange(500.0, 560.0)
PLAIN = b"".join(b"%d,%d,21\r\n" % (200 * n, v) for n, v in enumerate(VALUES))


def decode(chunks, **options):
    decoder = StreamDecoder(ReadOptions(**options))
    blocks = [block for n, chunk in enumerate(chunks) for block in decoder.feed(chunk, n / 4)]
    return blocks, decoder


def joined(blocks, field="values"):
    return np.hstack([[], *(getattr(block, field).ravel() for block in blocks)])


@given(st.integers(1, 300))
def test_the_size_of_a_read_makes_no_difference(size):
    data = spoken(VALUES)
    blocks, _ = decode(data[i : i + size] for i in range(0, len(data), size))
    np.testing.assert_array_equal(joined(blocks), VALUES)
    np.testing.assert_array_equal(joined(blocks, "times_s"), np.arange(60) / 5)


@given(st.integers(0, 1500), st.integers(0, 7))
def test_a_flipped_bit_is_never_a_reading(place, bit):
    data = bytearray(spoken(VALUES))
    data[place] ^= 1 << bit
    values = joined(decode([bytes(data)])[0])
    assert set(values) <= set(VALUES)
    assert len(values) >= 58


def test_lost_and_corrupt_lines_are_counted():
    lines = spoken(VALUES).splitlines(keepends=True)
    lines[10] = lines[10].replace(b"509", b"599")
    del lines[30:33]
    assert +decode(lines)[1].skipped == {"lost": 4, "corrupt": 1}


def test_the_specifications_example_lines_are_right():
    page = (ROOT / "firmware_bridge" / "PROTOCOL.md").read_text("utf-8")
    examples = [line for line in page.splitlines() if line.startswith("EG")]
    assert len(examples) >= 3
    assert all(protocol.fields(line) for line in examples)


@pytest.mark.parametrize("torn_at", range(1, 12))
def test_a_port_opened_in_mid_line_is_read_as_the_training_files_were(torn_at):
    expected = Expected(origin=Origin(("", "gas", ""), (1,)), rate_hz=5)
    blocks, _ = decode([PLAIN[40 + torn_at :]], expected=expected)
    assert set(joined(blocks)) <= set(VALUES)
    np.testing.assert_allclose(np.diff(joined(blocks, "times_s")), 0.2)


def test_without_a_clock_samples_are_timed_by_their_arrival():
    blocks, _ = decode([b"%d\n%d\n" % (v, v) for v in VALUES])
    np.testing.assert_allclose(np.diff(joined(blocks, "times_s"))[8:], 1 / 8)


def test_a_board_at_another_rate_than_the_counted_recordings_is_refused():
    lines = [b"%d\n" % value for value in VALUES]
    assert decode(lines, expected=Expected(rate_hz=4, counted=True))[0]
    with pytest.raises(EdgegasError, match="about 4 Hz"):
        decode(lines, expected=Expected(rate_hz=2, counted=True))


def test_boot_text_is_a_break_even_without_a_clock():
    blocks, _ = decode([b"512\n" * 20 + b"rst:0x1 (POWERON_RESET)\n" + b"513\n" * 20], rate_hz=1)
    assert [(block.values[0, 0], block.restarted) for block in blocks] == [
        (512, False),
        (513, True),
    ]


def test_interleaved_sensors_are_refused():
    with pytest.raises(EdgegasError, match="interleaved"):
        decode([b"100\n900\n"] * 40, rate_hz=1)


def test_fuzzed_streams_never_crash_the_decoder():
    seeds = [
        spoken(VALUES),
        PLAIN,
        b'{"ms": 5, "gas": 1.5}\n' * 40,
        b"12:00:01.000 -> gas:4,rh:3\n" * 40,
    ]
    pieces = [
        b"\n",
        b",",
        b'"',
        b"\0",
        b"\xff",
        b"e999",
        b"-",
        b":",
        b"{",
        b"[" * 2000,
        b"9" * 5000,
        b"nan",
        b"\xd9\xa3",
        b"\xc2\xb2",
    ]
    chance, samples = random.Random(0), 0
    for _ in range(400):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randrange(40)):
            place = chance.randrange(len(data) + 1)
            data[place : place + chance.randrange(4)] = chance.choice(
                [*pieces, chance.randbytes(3)]
            )
        with suppress(EdgegasError):
            blocks, _ = decode(
                (bytes(data[i : i + 400]) for i in range(0, len(data), 400)),
                columns=chance.choice([(), ("2",)]),
            )
            assert np.all(np.diff(joined(blocks, "times_s")) >= 0)
            samples += len(joined(blocks))
    assert samples > 2000


@pytest.mark.parametrize("babble", [b"x" * 40_000, b"no readings here\n" * 300])
def test_endless_babble_takes_no_more_and_more_memory(babble):
    decoder = StreamDecoder(ReadOptions())
    tracemalloc.start()
    for n in range(40):
        assert not decoder.feed(babble, n)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 500_000


def test_a_clock_that_is_coarser_than_the_samples_is_not_used():
    lines = b"time_s,gas\n" + b"".join(b"%d,%d\n" % (n // 5, v) for n, v in enumerate(VALUES))
    np.testing.assert_allclose(joined(decode([lines], rate_hz=5)[0], "times_s"), np.arange(60) / 5)
    with pytest.raises(EdgegasError, match="clock has stopped"):
        decode([PLAIN, b"99999,500,21\n" * 60], columns=("2",), time_unit="ms")


def test_readings_under_another_name_are_a_gap_and_are_not_spliced_out():
    lines = [b"No gas: 201\n" * 20, b"Gas detected: 290\n" * 20, b"No gas: 202\n" * 5]
    assert np.isnan(joined(decode(lines, rate_hz=5)[0])).sum() == 17
