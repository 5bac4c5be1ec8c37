"""Bags, images and instances as small pictures with their overlay."""

from functools import partial

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.findings import Finding
from bagstudio.gui.views.gallery.portraits import Job, Portraits, Sitting, unkept
from bagstudio.gui.views.image import pictures
from bagstudio.gui.views.image.pictures import Frame
from bagstudio.gui.views.overlay.colouring import Colouring
from bagstudio.gui.views.overlay.outlines import CROWD, Outlined
from bagstudio.media.images.medium import Images
from bagstudio.media.lookup import medium_of


class ImagePortraits(Portraits):
    def job(self, sitting: Sitting) -> Job:
        display, dataset, session = self.display, self.dataset, self.display.session
        if sitting.subject == "instance":
            return partial(_picture, dataset, sitting, [], None, 0, [])
        colouring = display.painted() if display.layer == "labels" else display.over_images()
        bag, images, prediction = session.current_bag, [sitting.number], session.prediction
        if sitting.subject == "bag":
            medium = medium_of(dataset)
            assert isinstance(medium, Images)
            bag = sitting.number
            images = medium.cover(bag, None if prediction is None else prediction.findings)
        picture = partial(_picture, dataset, sitting, images)
        if sitting.outlines_only and prediction is not None and prediction.findings is not None:
            return partial(picture, None, 1, [display.outlined(bag, n, "outlines") for n in images])
        found = [display.outlined(bag, image) for image in images]
        # At this size, the outlines of a crowd would cover the picture.
        found = [None if one and len(one.findings) > CROWD else one for one in found]
        return partial(picture, colouring, display.opacity, found)

    def close_up(self, finding: Finding, outlined: Outlined | None, side: int) -> Job:
        return partial(unkept, _close_up, self.dataset, finding, outlined, side)


def _picture(
    dataset: Dataset,
    sitting: Sitting,
    images: list[int],
    colouring: Colouring | None,
    opacity: float,
    found: list[Outlined | None],
) -> tuple[Array, tuple[list[int], list[Frame]] | None]:
    subject, number, side, _, kept = sitting
    shown, frames = kept or (None, [])
    if shown != images:
        if subject == "bag":
            frames = pictures.bag_frames(dataset, number, images, side)
        elif subject == "image":
            frames = [pictures.load_frame(dataset, number, None, side)]
        else:
            frames = [pictures.instance_frame(dataset, number, side)]
    picture = pictures.compose(frames, colouring, opacity, found)
    # A map of regions is as large as its image: too much to keep for every thumbnail.
    small = all(frame.layout.regions is None for frame in frames)
    return picture, (images, frames) if small else None


def _close_up(dataset: Dataset, finding: Finding, outlined: Outlined | None, side: int) -> Array:
    image, box = dataset.sources[finding.frame], np.array([finding.box])
    region = pictures.around(box, max(24, 0.3 * box[0, 2:].max()), image.width, image.height)
    frame = pictures.load_frame(dataset, finding.frame, region, side)
    return pictures.compose([frame], None, 1, [outlined])
