"""A video file's picture stream: when its frames are shown, and the frames themselves, upright.

Times are seconds as a player counts them, from the start of the file's earliest stream.
"""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.messages import Message
from bagstudio.media.extra import decoder
from bagstudio.media.recordings.containers import opened
from bagstudio.media.unreadable import UnreadableError, decoding_errors

KIND = "a video"
MAX_HOURS = 24
MAX_PIXELS = 8192 * 4320
_MICROSECOND = 1e-6


@dataclass(frozen=True, eq=False)
class Timing:
    """What is known of a video from its packets and its first frame.

    Parameters
    ----------
    width, height : of the upright picture, in square pixels.
    times, keys : when each frame is shown, and each one that decoding can start from.
    duration : when the last frame ends.
    stated : the duration in the header, if it has one.
    zero : the timestamp of the time 0, in seconds.
    matrix : a, b, c and d of the display matrix, which turns and mirrors the stored picture.
    """

    width: int
    height: int
    times: Array
    keys: Array
    duration: float
    stated: float | None
    zero: float
    matrix: tuple[int, int, int, int]


def timing_of(path: Path) -> Timing:
    """Read a file through once, without decoding more than its first frame."""
    with decoding_errors(path, KIND):
        status = path.stat()
    return _timing(path, (status.st_size, status.st_mtime_ns))


def frames_from(
    path: Path, timing: Timing, seconds: float
) -> Generator[tuple[float, Any], None, None]:
    """The frames that can be decoded, each with its time, from one at or before ``seconds``."""
    key, back = int(np.searchsorted(timing.keys, seconds, "right")) - 1, 1
    while True:
        with opened(path, KIND) as container:
            stream = _picture_stream(container, path)
            stream.codec_context.thread_type = "AUTO"
            if key > 0:
                with suppress(decoder("av").FFmpegError):
                    stamp = (timing.keys[key] + timing.zero) / float(stream.time_base)
                    container.seek(round(stamp), stream=stream)
            frames = _decoded(container, stream, float(np.diff(timing.times[:2]).sum()))
            first = next(frames, None)
            if key <= 0 or (first is not None and first[0] - timing.zero <= seconds):
                if first is not None:
                    yield first[0] - timing.zero, first[1]
                for stamp, frame in frames:
                    yield stamp - timing.zero, frame
                return
        # In a file without an index, a seek lands only near its aim.
        key, back = key - back, 2 * back


def upright_pixels(frame: Any, timing: Timing) -> Array:
    """uint8 RGB of the timing's size, also where the stream changes its own midway."""
    a, b, c, d = timing.matrix
    turned = abs(b) > abs(a)
    width, height = (timing.height, timing.width) if turned else (timing.width, timing.height)
    pixels = frame.to_ndarray(format="rgb24", width=width, height=height)
    across, down = (c, b) if turned else (a, d)
    pixels = pixels.swapaxes(0, 1) if turned else pixels
    return np.ascontiguousarray(pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])


@lru_cache(maxsize=4096)
def _timing(path: Path, _state: tuple[int, int]) -> Timing:
    with opened(path, KIND) as container:
        stream = _picture_stream(container, path)
        stated, context = _stated_duration(container, stream), stream.codec_context
        _check_limits(path, stated or 0, context.width * context.height)
        first = next(_decoded(container, stream, 0), None)
        start, aspect = container.start_time, float(stream.sample_aspect_ratio or 1)
    if first is None:
        raise UnreadableError(path, "it is damaged, as no frame of it can be decoded")
    with opened(path, KIND) as container:
        stream, in_avi = _picture_stream(container, path), container.format.name == "avi"
        packets = [
            (stamp, packet.duration or 0, packet.is_keyframe)
            for packet in _packets(container, stream)
            if (stamp := packet.dts if in_avi or packet.pts is None else packet.pts) is not None
            and not packet.is_discard
        ]
        stamps, lengths, keyed = np.array(sorted(packets), float).T
        stamps, last = stamps * float(stream.time_base), lengths[-1] * float(stream.time_base)
    zero = stamps[0] if in_avi or start is None else min(start * _MICROSECOND, stamps[0])
    times, frame = stamps - zero, first[1]
    duration = float(times[-1] + (last or (np.median(np.diff(times)) if len(times) > 1 else 1)))
    _check_limits(path, duration, frame.width * frame.height)
    matrix = (1, 0, 0, 1)
    if (data := frame.side_data.get("DISPLAYMATRIX")) is not None:
        matrix = tuple(np.frombuffer(data, np.int32)[[0, 1, 3, 4]].tolist())
    size = max(round(frame.width * min(aspect, 4)), 1), frame.height
    width, height = size[::-1] if abs(matrix[1]) > abs(matrix[0]) else size
    return Timing(
        width=width,
        height=height,
        times=times,
        keys=times[keyed > 0],
        duration=round(duration, 3),
        stated=stated,
        # A decoder holds some frames back, and so in AVI they all come out with a later stamp.
        zero=first[0] if in_avi else float(zero),
        matrix=matrix,
    )


def _picture_stream(container: Any, path: Path) -> Any:
    """The largest stream of moving pictures. An album's cover is none."""
    cover = decoder("av").stream.Disposition.attached_pic
    moving = [one for one in container.streams.video if not one.disposition & cover]
    if known := [one for one in moving if one.codec_context is not None]:
        return max(known, key=lambda one: one.codec_context.width)
    if moving:
        raise UnreadableError(path, "its codec is unknown; convert it to MP4")
    if container.streams.audio:
        raise UnreadableError(path, Message("it has no picture;", "{as_:sound} reads its sound"))
    raise UnreadableError(path, "it has no picture")


def _stated_duration(container: Any, stream: Any) -> float | None:
    """How long the header says that the picture lasts. A file's sound may go on for longer."""
    if container.format.name == "avi" and stream.frames:
        return float(stream.frames * stream.time_base)
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if tag := stream.metadata.get("DURATION"):  # Matroska's gives the end, as 00:01:02.500.
        with suppress(ValueError):
            end = np.polyval([float(part) for part in tag.split(":")], 60)
            return float(end - (container.start_time or 0) * _MICROSECOND)
    return None


def _check_limits(path: Path, seconds: float, pixels: int) -> None:
    if seconds > MAX_HOURS * 3600:
        raise UnreadableError(path, f"it is past the limit of {MAX_HOURS} hours; split it")
    if pixels > MAX_PIXELS:
        raise UnreadableError(path, "its frames are past the limit of 8192 × 4320 pixels")


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    """A stream's packets, up to where the file is cut off."""
    with suppress(decoder("av").FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def _decoded(container: Any, stream: Any, period: float) -> Iterator[tuple[float, Any]]:
    """Each frame that is not too damaged, with its timestamp in seconds.

    AVI stores only the order of decoding. A frame without a stamp is a ``period`` after the last.
    """
    error, in_avi = decoder("av").FFmpegError, container.format.name == "avi"
    packets, unit, seconds = _packets(container, stream), float(stream.time_base), -period
    while True:
        packet, frames = next(packets, None), []
        with suppress(error):
            frames = stream.codec_context.decode(packet)
        for frame in frames:
            stamp = frame.dts if in_avi or frame.pts is None else frame.pts
            seconds = seconds + period if stamp is None else stamp * unit
            yield seconds, frame
        if packet is None:
            return
