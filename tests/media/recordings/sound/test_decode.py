import sys
import wave

import av
import numpy as np
import pytest

from bagstudio.core.errors import InputError
from bagstudio.media.recordings.sound import decode
from bagstudio.media.recordings.sound.decode import header, samples
from bagstudio.media.unreadable import UnreadableError
from tests.media.recordings.sound.sounds import murmur, save

SOUND = murmur(4, 48000)


def whole(path, *span):
    return np.concatenate(list(samples(path, *span)))


def error(found, expected):
    """The root mean square of the difference, as a part of the sound's own."""
    return np.sqrt(np.mean((found - expected) ** 2)) / expected.std()


@pytest.mark.parametrize(
    ("name", "codec", "most"),
    [
        ("a.wav", "pcm_u8", 0.06),
        ("a.wav", "pcm_s16le", 0.001),
        ("a.wav", "pcm_s24le", 0.001),
        ("a.wav", "pcm_f64le", 0.001),
        ("a.wav", "pcm_mulaw", 0.03),
        ("a.aiff", "pcm_s16be", 0.001),
        ("a.flac", None, 0.001),
        ("a.mp3", None, 0.3),
        ("a.opus", None, 0.3),
        ("a.m4a", None, 0.3),
    ],
)
def test_each_format_gives_the_sound_at_its_time_whole_or_by_seeking(tmp_path, name, codec, most):
    path = save(tmp_path / name, SOUND, 48000, codec)
    found = whole(path)
    assert header(path).rate == 48000
    assert len(found) == header(path).samples == pytest.approx(len(SOUND), abs=1024)
    assert error(found[: len(SOUND), 0], SOUND) < most
    for first, last in (0, 10), (777, 20_000), (100_001, 150_000), (190_000, 999_999):
        part = whole(path, first, last)
        assert part.shape == found[first:last].shape
        assert np.abs(part - found[first:last]).max() < 0.02
    assert not list(samples(path, len(found), len(found) + 5))


@pytest.mark.parametrize("channels", [2, 3, 8, 19])
def test_channels_stay_apart(tmp_path, channels):
    values = SOUND[:9000, None] * np.linspace(-1, 1, channels)
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((channels, 2, 8000, 0, "NONE", ""))
        file.writeframes((values * 2**15).astype("<i2").tobytes())
    assert np.allclose(whole(tmp_path / "a.wav"), values, atol=1e-4)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "opus"])
def test_a_file_that_was_cut_off_is_as_long_as_what_is_left(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", SOUND, 48000)
    before = whole(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5 + 1])
    after = whole(path)
    assert 1.5 < header(path).seconds == len(after) / 48000 < 2.6
    assert error(after[:-2000], before[: len(after) - 2000]) < 0.001


@pytest.mark.parametrize("suffix", ["flac", "opus"])
def test_the_sound_after_a_damaged_part_keeps_its_time(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", SOUND, 48000)
    before, data = whole(path), bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 500] = bytes(500)
    path.write_bytes(data)
    after = whole(path)
    assert len(after) == len(before)
    assert error(after[-30_000:], before[-30_000:]) < 0.01 < error(after, before)


def test_a_recorder_that_stopped_before_writing_the_length_loses_nothing(tmp_path):
    path = save(tmp_path / "a.wav", SOUND, 48000)
    data = bytearray(path.read_bytes())
    at = data.index(b"data") + 4
    data[4:8] = data[at : at + 4] = bytes(4)
    path.write_bytes(data)
    assert error(whole(path)[:, 0], SOUND) < 0.001


@pytest.mark.parametrize(("suffix", "rate"), [("mp3", 22050), ("opus", 48000)])
def test_files_that_were_joined_end_to_end_are_one_recording(tmp_path, suffix, rate):
    options = {"write_xing": "0", "id3v2_version": "0"} if suffix == "mp3" else {}
    first = save(tmp_path / f"a.{suffix}", SOUND, 48000, **options)
    second = save(tmp_path / f"b.{suffix}", murmur(2, rate) / 4, rate, **options)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert header(first).seconds == pytest.approx(6, abs=0.2)
    assert whole(first)[-60_000:].std() == pytest.approx(SOUND.std() / 4, rel=0.2)


def test_values_that_are_no_numbers_are_silence(tmp_path):
    path = save(tmp_path / "a.wav", [0.5, np.nan, np.inf, -1e30], codec="pcm_f32le")
    assert whole(path)[:, 0].tolist() == [0.5, 0, 0, -decode.LOUDEST]


def test_tags_in_another_encoding_do_no_harm(tmp_path):
    path = save(tmp_path / "a.wav", SOUND, 48000)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xe9\xff\xfe\xe4"))
    assert header(path).seconds == 4


def test_decoding_drops_no_references_to_none(tmp_path):
    """Python 3.11 counts them, and aborts when a library has dropped too many."""
    path = save(tmp_path / "a.mp3", np.concatenate([SOUND] * 5), 48000)
    assert sum(map(len, samples(path))) > 0
    before = sys.getrefcount(None)
    assert sum(map(len, samples(path))) > 0
    assert sys.getrefcount(None) > before - 500


@pytest.mark.parametrize("name", ["take 100%d é.WAV", "concat:a.wav"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    if ":" in name and sys.platform == "win32":
        pytest.skip("Windows allows no colon")
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.wav", SOUND[:100])
    assert header(save(tmp_path / name, SOUND[:700]).relative_to(tmp_path)).samples == 700


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.wav", "ffconcat version 1.0\nfile a.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\na.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_does_not_open_the_file_that_it_names(tmp_path, name, text):
    save(tmp_path / "a.mp3", SOUND, 48000)
    (tmp_path / name).write_text(text)
    with av.open(tmp_path / name) as unguarded:
        assert unguarded.streams.audio
    with pytest.raises(UnreadableError, match="not a recording"):
        header(tmp_path / name)


def test_what_is_past_a_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(UnreadableError, match="limits of 1 to 1000 kHz"):
        header(save(tmp_path / "slow.wav", SOUND[:500], 100))
    monkeypatch.setattr(decode, "MAX_SAMPLES", 1000 * 36)
    with pytest.raises(UnreadableError, match="hours at 1 kHz; split it"):
        header(save(tmp_path / "long.wav", SOUND, 1000))


def test_without_av_the_message_names_the_extra(tmp_path, monkeypatch):
    path = save(tmp_path / "a.wav", SOUND)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"bagstudio\[media\]"):
        header(path)
