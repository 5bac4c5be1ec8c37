import wave

import av
import numpy as np
import pytest

import bagstudio
from bagstudio.core.errors import InputError
from bagstudio.media.lookup import medium_of
from tests.media.recordings.sound.sounds import murmur, read, save

HUM = {rate: murmur(3, rate) for rate in (8000, 16000, 44100)}


def clip(seed, rate=16000, knock_at=None):
    sound = HUM[rate] + np.random.default_rng(seed).normal(
        0, 0.01 * (rate / 16000) ** 0.5, 3 * rate
    )
    if knock_at is not None:
        time = np.arange(rate // 10) / rate
        ring = np.exp(-50 * time) * (np.sin(6000 * time) + np.sin(15000 * time))
        sound[round(knock_at * rate) :][: len(time)] += 0.3 * ring
    return sound


@pytest.mark.parametrize("knocks", [6, 0])
def test_a_model_finds_the_knock_in_a_file_of_another_kind(tmp_path, knocks):
    for seed in range(8):
        save(tmp_path / "clips" / "good" / f"{seed}.wav", clip(seed))
    for seed in range(knocks):
        save(
            tmp_path / "clips" / "knock" / f"k{seed}.flac",
            clip(10 + seed, knock_at=0.4 * seed + 0.3),
        )
    data = read(tmp_path / "clips", label="folder", background="good")
    bagstudio.train(data).save(tmp_path / "a.bagmodel")
    model = bagstudio.load_model(tmp_path / "a.bagmodel")
    for name, at in ("fine", None), ("loose", 1.75):
        save(tmp_path / "new" / f"{name}.flac", np.c_[(clip(99, 44100, at),) * 2], 44100)
    findings = bagstudio.predict(model, tmp_path / "new").finding_frame()
    assert list(findings["bag"]) == ["loose.flac"]
    assert 1.5 < findings["start"][0] < 1.8 < findings["end"][0] + 0.04 < 2.1


def test_files_without_sound_are_named_and_the_others_go_on(tmp_path):
    save(tmp_path / "good.wav", clip(0))
    save(tmp_path / "silent.WAV", np.zeros(5000))
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "letter.flac").write_text("Dear all")
    with wave.open(str(tmp_path / "header.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
    with av.open(tmp_path / "film.m4a", "w", "mp4") as film:
        stream = film.add_stream("mpeg4", 10, width=16, height=16)
        film.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode(None)])
    data = read(tmp_path)
    assert data.bag_names == ("good.wav", "silent.WAV")
    notes = " ".join(data.notes)
    assert "empty.mp3: it is empty" in notes
    assert "film.m4a: it holds no sound" in notes
    assert "header.wav, letter.flac: it is damaged, or holds no sound" in notes


def test_the_sound_of_videos_is_read_when_asked_for(tmp_path):
    for seed, suffix in enumerate(["mp4", "mov", "mkv", "webm"]):
        codec = "libopus" if suffix == "webm" else "aac"
        save(tmp_path / "good" / f"{seed}.{suffix}", clip(seed), codec=codec)
    data = read(tmp_path, as_="sound", label="folder", background="good")
    assert [round(one.width * one.step) for one in data.sources] == [3] * 4
    assert len(bagstudio.predict(bagstudio.train(data), tmp_path).bag_frame()) == 4


def test_mixed_rates_are_heard_alike_and_one_odd_file_is_named(tmp_path):
    save(tmp_path / "phone.wav", HUM[8000], 8000)
    save(tmp_path / "0.wav", HUM[44100], 44100)
    data = read(tmp_path)
    assert data.recipe.given()["max_frequency"] == 3600
    assert "heard up to 3600 Hz" in " ".join(data.notes)
    for seed in range(1, 10):
        save(tmp_path / f"{seed}.wav", clip(seed, 44100)[:4000], 44100)
    data = read(tmp_path)
    assert data.recipe.given()["max_frequency"] == 15000
    assert "1 recording is too low for that (phone.wav)" in " ".join(data.notes)


def test_windows_lie_where_they_say(tmp_path):
    places = medium_of(
        read(save(tmp_path / "a.wav", murmur(1.2, 44100), 44100), window=0.5)
    ).places()
    assert places["start"].tolist() == [0, 0.25, 0.5, 0.7]
    assert places["end"].tolist() == [0.5, 0.75, 1, 1.2]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"window": 0}, "window= to between 0.02 and 60"),
        ({"window": float("nan")}, "cannot last"),
        ({"max_frequency": 8}, "max_frequency= to between 400"),
        ({"encoder": "resnet18"}, "whisper-tiny or basic"),
        ({"precision": "half"}, "int8, float32"),
    ],
)
def test_an_impossible_option_is_explained(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        read(save(tmp_path / "a.wav", HUM[8000]), **options)


def test_the_trace_is_the_sound(tmp_path):
    path = save(tmp_path / "a.flac", np.c_[HUM[8000], HUM[8000] / 2], 8000)
    trace = medium_of(read(path)).trace(0)
    assert (trace.rate, trace.audible) == (8000, True)
    found = np.concatenate(list(trace.blocks(9000, 12000)))
    assert np.allclose(found, 0.75 * HUM[8000][9000:12000, None], atol=1e-4)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3"])
def test_a_file_that_is_cut_off_is_named_and_whole_ones_are_not(tmp_path, suffix):
    cut = save(tmp_path / f"cut.{suffix}", murmur(4))
    save(tmp_path / f"whole.{suffix}", murmur(4))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (note,) = read(tmp_path).notes
    assert note.startswith("Cut off") and f"cut.{suffix} (" in note and "whole" not in note


def test_a_silent_file_is_named_and_one_that_starts_late_is_not(tmp_path):
    save(tmp_path / "dead.wav", np.zeros(32000))
    save(tmp_path / "late.wav", np.append(np.zeros(16000), murmur(1)))
    (note,) = read(tmp_path).notes
    assert "silence" in note and "dead.wav" in note and "late.wav" not in note
