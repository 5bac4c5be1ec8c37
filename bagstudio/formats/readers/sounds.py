"""A folder of sound files, or one of them. Nothing is encoded yet."""

from collections.abc import Sequence
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.progress import checkpoint
from bagstudio.core.words import listed
from bagstudio.formats.readers.sources.folder import read_sources
from bagstudio.media.recordings.containers import cut_off_notes
from bagstudio.media.recordings.sound.decode import header, samples
from bagstudio.media.unreadable import existing_path

_GLANCE = 4096


def read_sounds(
    path: Path, options: DataOptions, *, like: Sequence[Column] | None = None
) -> Dataset:
    """As ``read_sources``, with a note on files that are cut off or silent."""
    dataset = read_sources(path, options, like=like)
    lengths, silent = [], []
    for source in dataset.sources:
        checkpoint()
        found = header(file := existing_path(source))
        lengths.append((source.name, found.seconds, found.stated))
        # Nearly always the first samples tell, and are far quicker to decode than a block.
        if not any(block.any() for last in (_GLANCE, None) for block in samples(file, 0, last)):
            silent.append(source.name)
    notes = [f"Nothing but silence, as from a dead microphone: {listed(silent, 10)}."]
    return dataset.with_notes(*cut_off_notes(lengths), *notes * bool(silent))
