import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bagstudio.media.recordings.signals import kernels
from bagstudio.media.recordings.signals.kernels import KernelEncoder, random_kernels
from bagstudio.media.recordings.signals.windows import usual_window, window_spans


def encoded(*runs, hop=16):
    count = runs[0].shape[1]
    encoder = KernelEncoder(tuple("abc"[:count]), hop, np.zeros(count), np.ones(count))
    features = np.concatenate(list(encoder.blocks(runs)))
    return dict(zip(encoder.feature_names(), features.T, strict=True))


def noise(rows, channels=1):
    return np.random.default_rng(0).normal(size=(rows, channels))


def test_stored_models_keep_their_kernels_and_features():
    assert random_kernels(1, 2, 3)[2, :3] == pytest.approx([-0.10321, 0.69561, -0.09102], abs=1e-5)
    steps = np.arange(200)[:, None]
    features = np.array(list(encoded(np.sin(steps**1.5 / [40, 90])).values()))
    assert features.shape == (420, 12)
    assert [features.mean(), features[7, 3], features[-40, 0]] == pytest.approx(
        [0.263, 0.067, 0.0], abs=2e-3
    )


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 90), min_size=1, max_size=3), st.integers(2, 20))
def test_windows_cover_every_sample_and_each_has_features(lengths, hop):
    spans = [window_spans(length, hop) for length in lengths]
    assert [own[-1, 1] for own in spans] == lengths
    levels = encoded(*(noise(length) for length in lengths), hop=hop)["a level"]
    assert len(levels) == sum(map(len, spans)) and np.isfinite(levels).all()


def test_the_size_of_the_chunks_changes_nothing(monkeypatch):
    whole = encoded(noise(1000, 2))
    monkeypatch.setattr(kernels, "_CHUNK_SAMPLES", 48)
    for name, values in encoded(noise(1000, 2)).items():
        assert values == pytest.approx(whole[name], abs=1e-4)


def test_a_spike_shows_best_in_the_window_that_is_centred_on_it():
    samples = np.zeros((320, 1))
    samples[100] = 1
    assert window_spans(320, 16)[encoded(samples)["a kernel 1.1 high"].argmax()].tolist() == [
        80,
        112,
    ]


def test_an_amplitude_a_level_and_a_step_are_kept():
    usual, louder, higher = (encoded(x) for x in (noise(640), 3 * noise(640), noise(640) + 5))
    assert louder["a kernel 2.1 high"] == pytest.approx(3 * usual["a kernel 2.1 high"], abs=1e-4)
    assert higher["a level"] == pytest.approx(usual["a level"] + 5, abs=1e-4)
    assert higher["a band 1"] == pytest.approx(usual["a band 1"], abs=1e-4)
    stepped = encoded(np.repeat([[7.0], [9.0]], [200, 440], axis=0))["a level since start"]
    assert (stepped[0], stepped[-1]) == (0, 2)


def test_channels_that_move_together_are_told_from_those_that_do_not():
    samples = np.hstack([noise(640), noise(640)])
    samples[320:, 1] *= -1
    assert encoded(samples)["a with b"][[3, -3]] == pytest.approx([1, -1], abs=0.01)


def test_a_channel_that_is_missing_counts_as_usual_and_leaves_the_others_alone():
    samples = noise(640, 2)
    whole = encoded(samples)
    samples[200:400, 1] = np.nan
    found = encoded(samples)
    assert not found["b spread against usual"][11:25].any() and found["b spread against usual"][9]
    assert found["a kernel 1.1 low"] == pytest.approx(whole["a kernel 1.1 low"])


@pytest.mark.parametrize(
    ("rows", "period", "window"),
    [
        (1600, None, 40),
        (1600, 150, 150),
        (1600, 10, 40),
        (1600, 700, 40),
        (9, None, 4),
        (10**6, None, 128),
    ],
)
def test_a_window_grows_with_the_bags_and_holds_a_cycle(rows, period, window):
    curve = noise(min(rows, 4000))[:, 0] / 10
    curve += np.arange(len(curve)) % period < period / 10 if period else 0
    assert usual_window(rows, [curve]) == window


def test_sharp_beats_that_keep_poor_time_still_have_a_cycle():
    curve = np.zeros(3000)
    curve[np.random.default_rng(0).integers(140, 160, 19).cumsum()] = 1
    assert 140 <= usual_window(3000, [curve]) <= 160


def test_the_ends_of_a_run_look_like_its_middle_and_still_show_a_spike():
    samples = np.sin(np.arange(1001) / 1.7)[:, None] + noise(1001) / 10
    features = np.array(list(encoded(samples).values())).T
    oddness = np.square((features - features.mean(axis=0)) / features.std(axis=0)).sum(axis=1)
    assert oddness[[0, -1]].max() < 1.3 * oddness[1:-1].max()
    samples[-1] = 9
    assert encoded(samples)["a peak"][-1] > 8
