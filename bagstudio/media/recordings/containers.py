"""Open a file of sound or video with av, which is FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bagstudio.media.extra import decoder
from bagstudio.media.unreadable import decoding_errors

# FFmpeg goes by a file's content, and also knows playlists and scripts that name other files and
# addresses. These are its demuxers whose data lies in the file itself.
FORMATS = (
    *("aac", "ac3", "aiff", "amr", "ape", "au", "caf", "flac", "mp3", "ogg", "w64", "wav", "wv"),
    *("asf", "avi", "flv", "gif", "h264", "hevc", "matroska", "mov", "mpeg", "mpegts", "mpegvideo"),
)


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
        av.open(f"file:{path}", container_options=limits) as container,
    ):
        yield container
