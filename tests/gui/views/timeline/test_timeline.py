"""The timeline, used with the pointer and the keys, and judged by its pixels."""

import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from bagstudio import formats
from bagstudio.core.data_options import DataOptions
from bagstudio.core.findings import Finding, Findings
from bagstudio.gui.views.timeline.axis import TimeAxis
from bagstudio.gui.widgets import theme
from bagstudio.media.stretches.units import PLAIN
from tests.gui import drive
from tests.gui.views.look import amount, calm, click, drag, hover, pixels, rgb, scroll
from tests.made import write_rows
from tests.media.contract.cases import RATE


def at(view, seconds):
    box = view.canvas.box
    return QPoint(round((seconds / view.timeline.source.step - box.seen[0]) * box.zoom), 100)


def sweep(view, start, end):
    drag(view.canvas, [at(view, start), at(view, (start + end) / 2), at(view, end)])


def lane(view, title, start, end):
    picture = pixels(view.canvas)
    area = next(lane.area for lane in view.canvas.sheet.lanes if lane.title == title).toRect()
    return picture[area.top() + 1 : area.bottom(), at(view, start).x() : at(view, end).x()]


def seen(view):
    return np.array(view.canvas.box.seen) * view.timeline.source.step


def test_a_tone_shows_in_the_waveform_the_spectrogram_and_the_overlay(sound):
    orange = sound.session.colour("defect")
    assert amount(lane(sound, "Model", 2.1, 2.4), orange) > 1000
    assert amount(lane(sound, "Model", 1, 1.8), orange) == 0
    assert sound.canvas.sheet.current.text == "1 defect"
    sound.display.change(hidden=True)
    ink = theme.current().text
    loud, quiet = (amount(lane(sound, "Waveform", t, t + 0.3), ink, 50) for t in (2.1, 1.1))
    assert loud > 5 * quiet > 0
    # The tone has 891 Hz, which is 45% of the way up.
    darkness = 255 - lane(sound, "Spectrogram", 2.1, 2.4).mean(axis=(1, 2))
    assert 1 - darkness.argmax() / len(darkness) == pytest.approx(0.45, abs=0.03)
    assert amount(pixels(sound.canvas), orange) == 0


def test_the_wheel_zooms_at_the_pointer_and_keys_pan_within_the_recording(window, sound):
    pointer = at(sound, 2)
    scroll(sound.canvas, pointer, 6)
    start, end = seen(sound)
    assert end - start < 1 and abs(at(sound, 2).x() - pointer.x()) <= 2
    sound.setFocus()
    drive.press(window, "Right")
    assert seen(sound)[0] > start
    drive.press(window, "End", "Right")
    assert seen(sound) == pytest.approx([3 - (end - start), 3])
    drive.press(window, *["+"] * 30)
    assert sound.canvas.box.zoom == pytest.approx(24)
    assert amount(pixels(sound.canvas), theme.current().text, 90) > 300
    drive.press(window, "F", "-")
    assert seen(sound) == pytest.approx([0, 3])


def test_dragging_labels_a_stretch_and_its_bag_and_the_eraser_clears_it(window, sound):
    session, orange = sound.session, sound.session.colour("defect")
    session.set_current_bag(0)
    calm(sound)
    drive.press(window, "B", str(session.classes.index("defect") + 1))
    sweep(sound, 1.0, 1.6)
    marked = np.flatnonzero(session.dataset.labels.instances >= 0)
    assert np.array(sound.timeline.span_of(marked)) / RATE == pytest.approx([1, 1.6], abs=0.06)
    assert list(session.dataset.labels.weights(0)) == ["defect"]
    assert amount(lane(sound, "Your labels", 1, 1.6), orange, 40) > 100
    drive.press(window, "E")
    sweep(sound, 1.8, 0.8)
    assert (session.dataset.labels.instances < 0).all()
    assert amount(lane(sound, "Your labels", 1, 1.6), orange, 40) == 0


def test_a_selected_stretch_takes_a_number_key_and_a_click_gives_it_back(window, sound):
    session = sound.session
    sweep(sound, 0.5, 1)
    rows = session.selected_instances
    assert len(rows) in (5, 6)
    drive.press(window, "1")
    assert (session.dataset.labels.instances[rows] >= 0).all() and session.current_bag == 1
    sweep(sound, 0.5, 1)
    click(sound.canvas, at(sound, 1.5))
    assert not len(session.selected_instances)
    assert sound.timeline.place / RATE == pytest.approx(1.5, abs=0.01)
    hover(sound.canvas, at(sound, 2.25))
    assert sound.note.text().startswith("0:02.2") and "defect: 90% likely" in sound.note.text()


def test_findings_are_listed_by_time_and_answered_by_keys(window, sound):
    rows = window.workbench.findings.rows
    assert [rows.headerData(n, Qt.Orientation.Horizontal) for n in (2, 3)] == ["Start", "Duration"]
    assert [rows.index(0, n).data() for n in (2, 3)] == ["0:02.05", "0.4 s"]
    drive.press(window, "Y")
    assert sound.session.current_bag == 3
    drive.press(window, "X")
    calm(sound)
    assert sound.canvas.sheet.current.text.endswith("dismissed")
    drive.press(window, "K")
    calm(sound)
    assert sound.canvas.sheet.current.text == "1 defect confirmed"


def test_with_every_bag_labelled_next_selects_a_doubtful_moment(window, sound):
    drive.press(window, "N")
    calm(sound)
    (first,) = sound.session.selected_instances
    assert sound.session.prediction.instance_values[first].max() == pytest.approx(0.9)
    assert sound.timeline.place == sound.timeline.span_of([first])[0]
    drive.press(window, "N")
    assert sound.session.current_bag == 3


def test_a_missing_file_is_named_and_the_overlay_stays(sound):
    sound.session.dataset.sources[3].path.unlink()
    sound.session.set_current_bag(3)
    assert amount(pixels(sound.canvas), sound.session.colour("defect")) > 1000
    assert "s0n3.wav" in sound.canvas.caption


def test_a_gap_in_a_log_is_drawn_as_a_gap(window, session, tmp_path):
    times = np.r_[0:2000, 3000:5000] / 100
    rows = np.column_stack([times, np.sin(times * 9), np.cos(times * 5)]).round(3).tolist()
    (folder := tmp_path / "logs").mkdir()
    write_rows(folder / "log.csv", [("time", "volts", "<b>amps"), *rows])
    dataset = formats.read(folder, DataOptions().having(as_="signal", window=1, bag_length=0))
    drive.open_dataset(session, dataset, tmp_path / "log.bagproj")
    view, look = window.workbench.views.views["Timeline"], theme.current()
    for title in ("volts", "<b>amps"):
        assert (lane(view, title, 21, 29) == rgb(look.canvas)).all()
        assert amount(lane(view, title, 31, 39), look.text, 90) > 500
    assert not view.play.isVisible()


@pytest.mark.parametrize(
    ("low", "high", "texts"),
    [
        (0, 3600, ["0:00", "15:00", "30:00", "45:00", "1:00:00"]),
        (61.95, 62.15, ["1:01.95", "1:02.00", "1:02.05", "1:02.10", "1:02.15"]),
    ],
)
def test_the_axis_reads_like_a_clock(qapp, low, high, texts):
    axis = TimeAxis()
    ((spacing, ticks),) = axis.tickValues(low, high + 1e-9, 500)
    assert axis.tickStrings(ticks, 1, spacing) == texts
    axis.unit = PLAIN
    assert axis.tickStrings([1500], 1, 500) == ["1,500"]


def test_the_axis_of_a_dated_log_names_the_day(qapp):
    axis = TimeAxis()
    axis.dated = True
    for days, second in ((14, "1970-01-03"), (1, "1970-01-01 06:00")):
        ((spacing, ticks),) = axis.tickValues(0, days * 86_400, 700)
        assert axis.tickStrings(ticks, 1, spacing)[1] == second


class NoDevice(Exception):
    pass


class Speaker:
    """Stands for sounddevice's stream. It takes sound as long as ``may`` is set."""

    latency, aborted = 0.0, False

    def __init__(self):
        self.heard, self.may = [], threading.Event()
        self.may.set()

    def __call__(self, rate, channels, dtype):
        assert (rate, channels, dtype) == (RATE, 1, "float32")
        return self

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def write(self, sound):
        self.may.wait(10)
        self.heard += sound.tolist()

    def abort(self):
        self.aborted = True


@pytest.fixture
def speaker(monkeypatch):
    module = SimpleNamespace(OutputStream=Speaker(), PortAudioError=NoDevice)
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return module.OutputStream


def test_space_plays_the_selection_and_the_cursor_follows(window, sound, speaker):
    sweep(sound, 2.12, 2.38)
    start, end = sound.timeline.span_of(sound.session.selected_instances)
    drive.press(window, "Space")
    calm(sound)
    assert len(speaker.heard) == end - start and np.std(speaker.heard) > 0.15
    assert sound.timeline.place == end and sound.play.text() == "Play"


def test_playing_stops_with_the_next_bag(window, sound, speaker):
    speaker.may.clear()
    drive.click(sound.play)
    drive.wait_until(lambda: sound.play.text() == "Stop")
    sound.session.advance()
    drive.wait_until(lambda: not sound.player.playing)
    speaker.may.set()
    drive.wait_until(lambda: speaker.aborted)
    assert len(speaker.heard) < RATE / 10


def test_without_a_device_or_the_library_it_says_so(window, sound, monkeypatch):
    def refuse(*given, **named):
        raise NoDevice("Error querying device -1")

    deaf = SimpleNamespace(OutputStream=refuse, PortAudioError=NoDevice)
    for module, words in ((deaf, "no loudspeaker"), (None, "bagstudio[media]")):
        monkeypatch.setitem(sys.modules, "sounddevice", module)
        drive.click(sound.play)
        assert words in drive.answer(window, "OK")
        assert not sound.player.playing


def test_of_a_crowd_of_findings_each_keeps_a_bar(sound):
    session, starts = sound.session, np.arange(40) * 600
    crowd = [
        Finding(
            code=0,
            p=0.99 - start / 1e6,
            frame=1,
            pieces=np.array([[start, 0, 200, 1]]),
            length=200,
            members=np.array([0]),
        )
        for start in starts
    ]
    found = Findings.of([[], crowd, [], []], [3 * RATE] * 4)
    session.show_prediction(replace(session.prediction, candidates=found), session.stamp)
    picture, top = pixels(sound.canvas), int(sound.canvas.sheet.body.top())
    for start in starts[-10:]:
        inside, beside = (picture[top - 2, at(sound, (start + n) / RATE).x()] for n in (100, 400))
        assert (inside == rgb(session.colour("defect"))).all() and (inside != beside).any()
    click(sound.canvas, at(sound, (starts[35] + 100) / RATE))
    assert sound.canvas.sheet.current.text == "36 defect"
