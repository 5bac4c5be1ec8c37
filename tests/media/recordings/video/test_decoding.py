import wave
from fractions import Fraction

import av
import numpy as np
import pytest

import bagstudio
from bagstudio.core.errors import InputError, TooLargeError
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.options import image_options
from bagstudio.media.recordings.containers import cut_off_notes
from bagstudio.media.recordings.video import playhead, streams
from bagstudio.media.recordings.video.playhead import playhead_of
from tests.media.recordings.video.clips import number_on, numbered, scene, write_video


def read(path, **options):
    return bagstudio.read(path, encoder="basic", **options)


def pixels_at(path, seconds, step):
    return playhead_of(path).pixels(seconds, step)


def shown(data):
    return [display(frame, image_options(data.recipe)) for frame in data.sources]


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        ("mp4", "libx264"),
        ("mov", "mpeg4"),
        ("avi", "libx264"),
        ("avi", "mpeg4"),
        ("avi", "mjpeg"),
        ("mkv", "libx264"),
        ("webm", "libvpx"),
        ("ts", "libx264"),
        ("mpg", "mpeg2video"),
        ("wmv", "wmv2"),
        ("flv", "flv"),
    ],
)
def test_each_moment_has_its_frame_in_whatever_order_it_is_asked_for(tmp_path, suffix, codec):
    path = write_video(tmp_path / f"a.{suffix}", numbered(150), codec, rate=25)
    timing = streams.timing_of(path)
    assert timing.duration == 6 and not cut_off_notes([(path.name, 6, timing.stated)])
    for order in (range(150), np.random.default_rng(0).permutation(150)[:30], [149, 0]):
        found = [number_on(pixels_at(path, (number + 0.5) / 25, 0.04)) for number in order]
        # An MPEG program stream stamps only some frames, so after a seek the others are guessed.
        assert np.abs(np.subtract(found, order)).max() <= (suffix == "mpg")


def test_samples_that_threads_ask_for_out_of_order_take_one_pass(tmp_path, monkeypatch):
    path, passes = write_video(tmp_path / "a.mp4", numbered(100)), []
    real = playhead.frames_from
    monkeypatch.setattr(playhead, "frames_from", lambda *given: passes.append(1) or real(*given))
    order = [0, 2, 1, 5, 3, 4, 6, 9, 8, 7]
    found = [list(map(number_on, playhead_of(path).pair(at + 0.5, 1)[:2])) for at in order]
    assert (found, len(passes)) == ([[10 * at + 5, 10 * at + 6] for at in order], 1)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_uneven_frames_and_a_late_start_are_sampled_by_a_players_clock(tmp_path, suffix):
    times = 100 + np.r_[np.arange(10) / 10, 1, np.arange(20) / 20 + 3]
    data = read(write_video(tmp_path / f"a.{suffix}", numbered(31), times=times), window=1)
    assert [frame.origin for frame in data.sources] == [0, 1, 2, 3]
    assert [number_on(pixels) for pixels in shown(data)] == [5, 10, 10, 21]
    assert not data.notes


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, 0), (180, 0), (270, 0), (0, 1), (90, 1)])
def test_a_phones_rotation_is_applied(tmp_path, degrees, mirrored):
    picture = scene(0, (0, 1, 0, (255, 255, 255)))[0]
    path = write_video(
        tmp_path / "a.mov",
        [picture] * 3,
        set_up=lambda stream: stream.set_display_rotation(degrees, hflip=bool(mirrored)),
    )
    wanted = np.rot90(picture, degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(shown(read(path))[0].astype(int) - wanted).mean() < 4


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    data = read(write_video(tmp_path / "a.mp4", numbered(3), set_up=widen))
    assert shown(data)[0].shape == (32, 192, 3)


def noisy(count):
    rng = np.random.default_rng(0)
    return [rng.integers(0, 255, (48, 64, 3), np.uint8) for _ in range(count)]


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})]
)
def test_a_cut_off_video_is_read_as_far_as_it_goes_and_says_so(tmp_path, name, options):
    path = write_video(tmp_path / name, noisy(100), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    data = read(path, window=0.5)
    assert 8 <= len(shown(data)) <= 11
    assert "Cut off" in data.notes[0] and "of 10 s" in data.notes[0]


def test_files_without_a_usable_picture_are_named_and_the_others_go_on(tmp_path):
    good = write_video(tmp_path / "good.mp4", noisy(20))
    (tmp_path / "cut.mp4").write_bytes(good.read_bytes()[:5000])
    (tmp_path / "empty.mov").touch()
    with wave.open(str(tmp_path / "voice.avi"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    data = read(tmp_path)
    notes = " ".join(data.notes)
    assert data.bag_names == ("good.mp4",)
    assert "cut.mp4, empty.mov: it is damaged" in notes and "voice.avi: it has no picture" in notes


def test_a_damaged_stretch_is_left_out_and_not_filled_with_an_old_frame(tmp_path):
    path = write_video(tmp_path / "a.avi", noisy(50), "mjpeg")
    with av.open(str(path)) as container:
        places = [(packet.pos, packet.size) for packet in container.demux()]
    content = bytearray(path.read_bytes())
    for start, size in places[20:40]:
        content[start : start + size] = bytes(size)
    path.write_bytes(content)
    data = read(path, window=1)
    assert [data.sources[n].origin for n in data.sources_of(0)] == [0, 1, 4]
    assert "a.avi@2.5s, a.avi@3.5s: the video is damaged there" in " ".join(data.notes)


def test_limits_are_refused_before_anything_is_encoded(tmp_path):
    long = write_video(tmp_path / "long.mkv", numbered(2), times=[0, 25 * 3600])
    with pytest.raises(InputError, match="limit of 24 hours"):
        read(long)
    hour = write_video(tmp_path / "hour.mkv", numbered(2), times=[0, 3600])
    with pytest.raises(TooLargeError, match="frames, and the limit is 200,000"):
        read(hour, window=0.01)
    with pytest.raises(InputError, match="cannot be sampled 0 seconds apart"):
        read(hour, window=0)
