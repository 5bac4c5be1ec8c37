import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagstudio.media.recordings.sound.encoders import SpectralEncoder
from bagstudio.media.recordings.sound.spectrum import frame_count, power_spectra
from bagstudio.media.recordings.sound.windows import passages, slices, window_spans
from tests.media.recordings.sound.sounds import features, murmur, read, save


def difference(found, expected):
    """How far features are from the expected ones, as a part of how those vary."""
    return np.sqrt(np.mean((found - expected) ** 2) / expected.var(axis=0).mean())


@given(st.integers(1, 6000), st.sampled_from([1000, 8000, 11025, 44100]), st.integers(500, 3000))
def test_spectra_do_not_depend_on_how_the_samples_arrive(count, rate, size):
    values = np.random.default_rng(0).normal(size=(count, 2)).astype(np.float32)
    size = max(size, rate // 40)
    blocks = [values[start : start + size] for start in range(0, count, size)]
    found, expected = (np.concatenate(list(power_spectra(b, rate, 30))) for b in (blocks, [values]))
    assert len(found) == frame_count(count, rate)
    assert np.allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 192_000])
def test_a_tone_has_its_power_in_its_bin(rate):
    tone = np.sin(2 * np.pi * 1000 * np.arange(rate // 5) / rate, dtype=np.float32)
    power = np.concatenate(list(power_spectra([tone[:, None]], rate, 60)))[10]
    # A taper of 400 samples sums to 200, and a sine has half its amplitude at either sign.
    assert power[24:27] == pytest.approx([50**2, 100**2, 50**2], rel=0.04)


@given(st.integers(1, 500), st.integers(2, 60), st.integers(1, 40))
def test_windows_cover_the_sound_and_get_their_own_frames(count, length, size):
    spans, frames = window_spans(count, length / 100), np.arange(count)
    found = slices((frames[at : at + size] for at in range(0, count, size)), spans)
    assert [part.tolist() for part in found] == [list(range(*span)) for span in spans]
    assert (spans[0, 0], spans[-1, 1]) == (0, count)
    assert all(a[0] < b[0] <= a[1] for a, b in pairwise(spans))


@given(st.integers(1, 500))
def test_each_frame_is_kept_once_and_away_from_a_passages_ends(count):
    heard, kept = passages(count, 50, 10)
    assert np.concatenate([np.arange(*span) for span in kept]).tolist() == list(range(count))
    assert (kept[1:, 0] - heard[1:, 0] >= 10).all() and (heard[:-1, 1] - kept[:-1, 1] >= 10).all()


@pytest.mark.parametrize(
    ("name", "rate", "gains", "most"),
    [
        ("b.flac", 16000, [1], 0.01),
        ("b.wav", 8000, [1], 0.05),
        ("b.wav", 11025, [1], 0.05),
        ("b.wav", 44100, [1, 1], 0.05),
        ("b.wav", 16000, [1, -1], 0.01),
        ("b.mp3", 44100, [1], 0.2),
    ],
)
def test_the_same_sound_in_another_file_has_the_same_features(tmp_path, name, rate, gains, most):
    usual = features(save(tmp_path / "a.wav", murmur(3)), max_frequency=3400)
    other = save(tmp_path / name, murmur(3, rate)[:, None] * gains, rate)
    assert difference(features(other, max_frequency=3400)[1:-1], usual[1:-1]) < most


def test_features_do_not_depend_on_where_in_a_file_the_sound_lies(tmp_path, monkeypatch):
    monkeypatch.setattr(SpectralEncoder, "passage", 600)
    sound = murmur(12)
    whole, part = (features(save(tmp_path / f"{at}.wav", sound[at:])) for at in (0, 16000 * 3))
    assert np.allclose(whole[56:], part[26:], atol=0.01)


@pytest.mark.parametrize("count", [1, 90, 3000, 40_000])
@pytest.mark.parametrize("level", [0, 0.5, 30_000])
def test_short_silent_and_overloud_sounds_have_features(tmp_path, count, level):
    sound = level * np.sign(murmur(count / 16000))
    found = features(save(tmp_path / "a.wav", sound, codec="pcm_f32le"))
    assert len(found) == (24 if count > 3000 else 1)
    assert np.isfinite(found).all()


def test_memory_does_not_grow_with_the_length(tmp_path):
    peaks, sound = [], murmur(10, 8000)
    for repeats in 1, 15, 45:
        data = read(save(tmp_path / f"{repeats}.wav", np.tile(sound, repeats), 8000))
        tracemalloc.start()
        (part,) = data.bags.values.parts
        assert sum(map(len, part.blocks())) == part.rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]
