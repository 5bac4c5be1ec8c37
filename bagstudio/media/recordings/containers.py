"""Open a file of sound or video with av, which is FFmpeg."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bagstudio.core.words import listed
from bagstudio.media.extra import decoder
from bagstudio.media.stretches.units import SECONDS
from bagstudio.media.unreadable import decoding_errors

# FFmpeg goes by a file's content, and also knows playlists and scripts that name other files and
# addresses. These are its demuxers whose data lies in the file itself.
FORMATS = (
    *("aac", "ac3", "aiff", "amr", "ape", "au", "caf", "flac", "mp3", "ogg", "w64", "wav", "wv"),
    *("asf", "avi", "flv", "gif", "h264", "hevc", "matroska", "mov", "mpeg", "mpegts", "mpegvideo"),
)

# A stated length may exceed the last frame's end by rounding, or by a sound track's last packet.
_SLACK_SECONDS, _SLACK_PART = 0.25, 0.02


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Any]:
    """An av container that reads this local file, and nothing that the file names.

    Whatever a decoder raises inside the block becomes an error which says that the file is
    damaged, or not ``kind``, such as "a video".
    """
    av = decoder("av")
    limits = {"format_whitelist": ",".join(FORMATS), "protocol_whitelist": "file"}
    # Without "file:", a name with a colon in it would be taken for an address.
    with (
        decoding_errors(path, kind),
        av.open(f"file:{path}", container_options=limits, metadata_errors="replace") as container,
    ):
        yield container


def cut_off_notes(files: Iterable[tuple[str, float, float | None]]) -> list[str]:
    """A note on the files that end early, from each one's name, seconds and stated seconds."""
    short = [
        f"{name} ({SECONDS.size_words(seconds)} of {SECONDS.size_words(stated)})"
        for name, seconds, stated in files
        if stated and seconds < (1 - _SLACK_PART) * stated - _SLACK_SECONDS
    ]
    return [f"Cut off, and read only as far as it goes: {listed(short, 10)}."] if short else []
