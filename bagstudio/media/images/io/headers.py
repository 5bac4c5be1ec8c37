"""What is in an image file, without decoding it."""

from pathlib import Path

from bagstudio.core.dataset import ImageRef
from bagstudio.media.images.io.decode import is_tiff, page_sizes
from bagstudio.media.images.io.files import digest
from bagstudio.media.images.io.slides import slide_at
from bagstudio.media.images.io.unreadable import decoding_errors


def refs_of(path: Path, name: str) -> list[ImageRef]:
    """A reference to each page. Those of a multi-page file are named ``name#1``, ``name#2``..."""
    slide = slide_at(path)
    sizes = page_sizes(path) if slide is None else slide.sizes[:1]
    with decoding_errors(path):
        content = digest(path)
        microns = slide.microns_per_pixel if slide is not None else _stated_scale(path)
    return [
        ImageRef(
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


def _stated_scale(path: Path) -> float | None:
    if not is_tiff(path):
        return None
    from bagstudio.media.images.io import tiff

    return tiff.microns_per_pixel(path)
