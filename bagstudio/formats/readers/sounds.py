"""A folder of sound files, or one of them. Nothing is encoded yet."""

from collections.abc import Sequence
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.formats.readers.sources.folder import read_sources
from bagstudio.media.recordings.containers import cut_off_notes
from bagstudio.media.recordings.sound.decode import header
from bagstudio.media.unreadable import existing_path


def read_sounds(
    path: Path, options: DataOptions, *, like: Sequence[Column] | None = None
) -> Dataset:
    """As ``read_sources``, with a note on files that are cut off."""
    dataset = read_sources(path, options, like=like)
    headers = {source.name: header(existing_path(source)) for source in dataset.sources}
    lengths = ((name, one.seconds, one.stated) for name, one in headers.items())
    return dataset.with_notes(*cut_off_notes(lengths))
