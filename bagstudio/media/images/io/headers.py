"""What is in an image file, without decoding it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from bagstudio.core.dataset import Source
from bagstudio.media.files import digest
from bagstudio.media.images.io.decode import is_tiff, page_sizes
from bagstudio.media.images.io.slides import slide_at
from bagstudio.media.images.io.unreadable import decoding_errors


def refs_of(path: Path, name: str) -> list[Source]:
    """A reference to each page. Those of a multi-page file are named ``name#1``, ``name#2``..."""
    slide = slide_at(path)
    sizes = page_sizes(path) if slide is None else slide.sizes[:1]
    with decoding_errors(path):
        content = digest(path)
        microns = slide.microns_per_pixel if slide is not None else _stated_scale(path)
    return [
        Source(
            name if len(sizes) == 1 else f"{name}#{page + 1}",
            path,
            int(width),
            int(height),
            content,
            page,
            microns,
            slide=slide is not None,
        )
        for page, (width, height) in enumerate(sizes)
    ]


def planes_of(ref: Source) -> list[tuple[int, int]]:
    """The focal plane and time point of each page of an image's file, counted from 0."""
    if ref.path is None or ref.slide or not ref.path.is_file():
        return [(page, 0) for page in range(ref.page + 1)]
    from bagstudio.media.images.io import tiff

    with decoding_errors(ref.path):
        times = tiff.time_points(ref.path) if is_tiff(ref.path) else [0] * len(page_sizes(ref.path))
    depths: dict[int, Iterator[int]] = defaultdict(count)
    return [(next(depths[time]), time) for time in times]


def _stated_scale(path: Path) -> float | None:
    if not is_tiff(path):
        return None
    from bagstudio.media.images.io import tiff

    return tiff.microns_per_pixel(path)
