"""What is in an image file, without decoding it."""

from pathlib import Path

from bagstudio.core.dataset import ImageRef
from bagstudio.media.images.io.decode import page_sizes
from bagstudio.media.images.io.files import digest
from bagstudio.media.images.io.slides import slide_at
from bagstudio.media.images.io.unreadable import decoding_errors


def refs_of(path: Path, name: str) -> list[ImageRef]:
    """A reference to each page. Those of a multi-page file are named ``name#1``, ``name#2``..."""
    slide = slide_at(path)
    sizes = page_sizes(path) if slide is None else slide.sizes[:1]
    with decoding_errors(path):
        content = digest(path)
    return [
        ImageRef(
            name if len(sizes) == 1 else f"{name}#{page + 1}",
            path,
            int(width),
            int(height),
            content,
            page,
            None if slide is None else slide.microns_per_pixel,
            slide=slide is not None,
        )
        for page, (width, height) in enumerate(sizes)
    ]
