"""The samples of a sound file: all of them as a stream, or a stretch by seeking."""

import struct
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.media.extra import decoder
from bagstudio.media.recordings.containers import opened
from bagstudio.media.unreadable import UnreadableError, decoding_errors

KIND = "a recording"
#: Places are 32-bit numbers. At 48 kHz this is 12 hours and 20 minutes.
MAX_SAMPLES = 2_131_200_000
MAX_CHANNELS = 64
MIN_RATE, MAX_RATE = 1000, 1_000_000
#: About how many values, of all channels together, make a block.
BLOCK = 1 << 17
#: Decoding starts this many seconds early, as a compressed frame leans on those before it.
RUN_UP = 0.5
#: Timestamps that jump by more seconds than this mean that sound was lost. Less is rounding.
JUMP = 0.02
#: Samples in floating point may pass 1, and some programs write them on the scale of 16 bits.
LOUDEST = 2.0**15


@dataclass(frozen=True)
class SoundHeader:
    """What a sound file holds.

    ``layout`` names its channels, and ``start`` is the timestamp of its first sample, in seconds.
    It is ``chained`` if its timestamps start again on the way, as in Ogg files joined end to end.
    ``stated`` is the length in seconds that the file claims, if it claims one.
    """

    rate: int
    channels: int
    layout: str
    samples: int
    start: float
    chained: bool
    stated: float | None

    @property
    def seconds(self) -> float:
        return self.samples / self.rate


def header(path: Path) -> SoundHeader:
    """The rate, channels and length of the sound in a file, at the cost of skimming it once.

    The length is that of the sound that is there: a file that was cut off claims more, and an MP3
    may claim anything.
    """
    with decoding_errors(path, KIND):
        status = path.stat()
    if not status.st_size:
        raise UnreadableError(path, "it is empty")
    return _skim(path, status.st_size, status.st_mtime_ns)


def samples(path: Path, first: int = 0, last: int | None = None) -> Iterator[Array]:
    """The samples from ``first`` up to ``last``, at the file's own rate.

    They come in float32 blocks of shape (samples, channels), with full scale at 1. What is damaged
    or lost is silence, so that the rest keeps its time.

    Examples
    --------
    The second minute of a file::

        rate = header(path).rate
        minute = np.concatenate(list(samples(path, 60 * rate, 120 * rate)))
    """
    facts = header(path)
    at, last = max(first, 0), facts.samples if last is None else min(last, facts.samples)
    if at >= last:
        return
    size = BLOCK // facts.channels
    block, filled = np.zeros((min(size, last - at), facts.channels), np.float32), 0
    with opened(path, KIND) as container:
        stream = _stream(container, path)
        if (early := at / facts.rate - RUN_UP) > 0 and not facts.chained:
            container.seek(int((facts.start + early) / stream.time_base), stream=stream)
        # The empty piece at the end makes up for whatever is missing before it.
        for start, piece in chain(_pieces(container, stream, facts), [(last, block[:0])]):
            while True:
                low, high = max(start - at, filled), min(start + len(piece) - at, len(block))
                if low < high:
                    block[low:high], filled = piece[at + low - start : at + high - start], high
                if high < len(block):
                    break
                yield np.nan_to_num(block, posinf=0, neginf=0).clip(-LOUDEST, LOUDEST)
                at += len(block)
                if at >= last:
                    return
                block, filled = np.zeros((min(size, last - at), facts.channels), np.float32), 0


@lru_cache(maxsize=4096)
def _skim(path: Path, _size: int, _changed: int) -> SoundHeader:
    with opened(path, KIND) as container:
        stream = _stream(container, path)
        packets = _packets(container, stream)
        first = next(_frames(stream, packets), None)
        if first is None:
            raise UnreadableError(path, "it is damaged, or holds no sound")
        rate, channels, start = first.sample_rate, first.layout.nb_channels, first.time or 0.0
        if not MIN_RATE <= rate <= MAX_RATE or channels > MAX_CHANNELS:
            raise UnreadableError(
                path,
                f"it is past the limits of {MIN_RATE // 1000} to {MAX_RATE // 1000} kHz "
                f"and {MAX_CHANNELS} channels",
            )
        # Only decoding tells how much of the last packets is padding.
        tail: deque[Any] = deque(maxlen=16)
        tick, reached, earlier = float(stream.time_base), start, 0.0
        for packet in packets:
            if packet.pts is not None:
                if packet.pts * tick < reached - RUN_UP:
                    earlier += reached - start
                    tail.clear()
                reached = (packet.pts + (packet.duration or 0)) * tick
            if (earlier + reached - start) * rate > MAX_SAMPLES:
                hours = f"{MAX_SAMPLES / rate / 3600:.1f} hours at {rate / 1000:g} kHz"
                raise UnreadableError(path, f"it is past the limit of {hours}; split it")
            tail.append(packet)
        ends = [(f.time or 0.0) + f.samples / f.sample_rate for f in _frames(stream, tail)]
        stated = _stated_seconds(container, stream, path)
    count = max(round((earlier + max(ends, default=reached) - start) * rate), first.samples)
    return SoundHeader(rate, channels, first.layout.name, count, start, earlier > 0, stated)


def _stated_seconds(container: Any, stream: Any, path: Path) -> float | None:
    """The length that is written in the file. For some formats, FFmpeg only guesses one."""
    name, seconds = container.format.name, float((stream.duration or 0) * stream.time_base)
    if name == "wav":
        # FFmpeg gives the length that is left. A writer that could not know it puts 0 or the most.
        with path.open("rb") as file:
            kind, size = struct.unpack("<4sI", file.read(8))
        known = kind == b"RIFF" and size < 0x7FFF0000
        return seconds * (size + 8) / path.stat().st_size if known else None
    # The tag that holds an MP3's length also delays its start.
    written = (
        name in ("flac", "aiff", "wv") or "m4a" in name or (name == "mp3" and stream.start_time)
    )
    return seconds if written else None


def _stream(container: Any, path: Path) -> Any:
    if not container.streams.audio:
        raise UnreadableError(path, "it holds no sound")
    return container.streams.audio[0]


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    """The stream's packets, up to where the file ends or stops making sense."""
    av = decoder("av")
    try:
        yield from container.demux(stream)
    except (av.InvalidDataError, av.EOFError):
        return


def _frames(stream: Any, packets: Iterable[Any]) -> Iterator[Any]:
    """The frames of those packets that can be decoded."""
    av = decoder("av")
    for packet in packets:
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            continue


def _pieces(container: Any, stream: Any, facts: SoundHeader) -> Iterator[tuple[int, Array]]:
    """Each frame from here on: the number of its first sample, and (samples, channels)."""
    av, at = decoder("av"), None
    frames = _frames(stream, _packets(container, stream))
    # Files that were joined end to end may change their rate or channels on the way.
    for _, run in groupby(frames, lambda f: (f.sample_rate, f.layout.name, f.format.name)):
        converter = av.AudioResampler("flt", facts.layout, facts.rate)
        for frame in chain(run, [None]):
            for converted in converter.resample(frame):
                stamp = round(((converted.time or 0.0) - facts.start) * facts.rate)
                if at is None or stamp - at > JUMP * facts.rate:
                    at = stamp
                values = np.frombuffer(
                    converted.planes[0], "f4", converted.samples * facts.channels
                )
                yield at, values.reshape(-1, facts.channels)
                at += converted.samples
