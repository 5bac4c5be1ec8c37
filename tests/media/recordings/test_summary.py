import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bagstudio.media.recordings import ink
from bagstudio.media.recordings.summary import summarise
from bagstudio.media.recordings.trace import Trace
from bagstudio.media.stretches.columns import strongest
from bagstudio.media.stretches.track import Track


def trace_of(samples, block, audible=False):
    def blocks(first, last):
        part = samples[first:last]
        return (part[at : at + block] for at in range(0, len(part), block))

    return Trace(("a",), 2000, blocks, audible)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 900), st.integers(1, 70), st.integers(1, 300))
def test_a_summary_does_not_depend_on_how_the_file_is_read(first, span, block):
    samples = np.random.default_rng(0).normal(0, 0.1, (1000, 1)).astype(np.float32)
    made, whole = (summarise(trace_of(samples, n, True), first, span, 20) for n in (block, 1000))
    padded = np.r_[samples[first:, 0], np.full(20 * span, np.nan)][: 20 * span].reshape(20, span)
    np.testing.assert_array_equal(made.high[:, 0], np.fmax.reduce(padded, axis=1))
    np.testing.assert_array_equal(made.low[:, 0], np.fmin.reduce(padded, axis=1))
    assert np.abs(made.spectrum.astype(int) - whole.spectrum).max() <= 1


def test_one_sample_in_a_million_keeps_its_peak_and_a_gap_gets_no_ink():
    samples = np.zeros((1_000_000, 1))
    samples[123_456], samples[500_000:600_000] = 7, np.nan
    seen = summarise(trace_of(samples, 65_536), 0, 64, 15_625).between(np.linspace(0, 15_625, 101))
    drawn = ink.curve(seen.low[:, 0], seen.high[:, 0], ink.limits(seen)[0], 50)
    assert np.flatnonzero(drawn[3]).tolist() == [12]
    assert not drawn[:, 51:59].any() and drawn[:, 61:].any(axis=0).all()


def test_a_column_shows_its_strongest_instance():
    starts = np.array([0, 10, 20, 50])
    track = Track(0, np.arange(4), starts, starts + 10, np.ones(4, bool))
    strengths = np.array([1, 9, 2, 0])
    assert strongest(track, strengths, np.arange(0, 71, 35)).tolist() == [1, 3]
    assert strongest(track, strengths, np.arange(15, 66, 10)).tolist() == [1, 2, -1, 3, 3]
    assert strongest(track, strengths, np.array([35, 40, 45])).tolist() == [-1, -1]
