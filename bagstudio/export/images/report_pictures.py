"""The pictures of bags, findings and instances in the report."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.findings import Finding
from bagstudio.export.images.outlined import outlined
from bagstudio.export.results import Results
from bagstudio.media.images.io.pixels import display
from bagstudio.media.images.io.resample import Region
from bagstudio.media.images.options import image_options
from bagstudio.media.images.overlay.geometry import Window

_SIDE = 300


def bag_picture(results: Results, bag: int, side: int = _SIDE) -> Image.Image:
    """The image with the bag's likeliest finding, or else its first, with the findings outlined."""
    findings, image = results.prediction.findings, results.dataset.sources_of(bag)[0]
    if findings is not None and findings.offsets[bag] < findings.offsets[bag + 1]:
        image = int(findings.frames[findings.offsets[bag]])
    return _outlined(results, image, None, side)


def finding_picture(results: Results, finding: Finding) -> Image.Image:
    """A finding from close up."""
    region = _around(results.dataset.sources[finding.frame], finding.box, 1.4)
    return _outlined(results, finding.frame, region, _SIDE // 2)


def instance_picture(dataset: Dataset, row: int) -> Image.Image:
    """The instance, with its surroundings."""
    bags = dataset.bags
    assert bags.boxes is not None and bags.frames is not None
    ref = dataset.sources[bags.frames[row]]
    region = _around(ref, bags.boxes[row].tolist(), 4)
    return Image.fromarray(display(ref, image_options(dataset.recipe), region, 160))


def _outlined(results: Results, image: int, region: Region | None, side: int) -> Image.Image:
    """A region at ``side`` pixels, enlarged before it is drawn on, so that the lines stay thin."""
    ref = results.dataset.sources[image]
    picture = Image.fromarray(display(ref, image_options(results.dataset.recipe), region, side))
    zoom = side / max(picture.size)
    width, height = (max(round(length * zoom), 1) for length in picture.size)
    pixels = np.asarray(picture.resize((width, height), Image.Resampling.BICUBIC))
    window = Window(*(region or (0, 0, ref.width, ref.height)), (height, width))
    return outlined(results, image, pixels, window)


def _around(ref: Source, box: Sequence[float], factor: float) -> Region:
    """A square about so many times as wide as a box, as far as the image has room."""
    x, y, width, height = box
    side = int(max(factor * width, factor * height, 48))
    across, down = min(side, ref.width), min(side, ref.height)
    left = int(np.clip(x + (width - across) / 2, 0, ref.width - across))
    top = int(np.clip(y + (height - down) / 2, 0, ref.height - down))
    return left, top, across, down
