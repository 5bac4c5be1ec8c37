"""Truth from masks: which class each instance of an image really has."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.messages import Message
from bagstudio.core.progress import report
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted
from bagstudio.media.images.instances.regions import region_map
from bagstudio.media.images.io.companions import Companions
from bagstudio.media.images.io.decode import read_mask


def with_masks(dataset: Dataset, folder: Path, *, strict: bool = False) -> Dataset:
    """The dataset with the truth that masks give under its present labels.

    With one mask for an image, an instance that holds a masked pixel has its bag's class, and the
    rest are background. With a mask for each class, in folders named after the classes, an
    instance has the class that covers most of it. Unless ``strict``, an image whose mask cannot be
    used has no truth, and a note says why.
    """
    images, bag_of = dataset.rows_by_source(), dataset.bags.bag_of
    files, faults = mask_files(dataset, folder)
    place = {name: code for code, name in enumerate(dataset.classes)}
    shares = np.full(len(bag_of), np.nan)
    codes = np.full(len(bag_of), -1, np.int32)
    by_class = np.zeros(len(bag_of), bool)
    for image, rows in enumerate(images):
        report("Reading masks", image, len(images))
        if not len(rows) or not files[image]:
            continue
        try:
            covered = np.array([_masked_share(dataset, image, rows, m) for m, _ in files[image]])
        except InputError as error:
            faults.append(error)
            continue
        if not (named := [place.setdefault(n, len(place)) for _, n in files[image] if n]):
            shares[rows] = covered.max(axis=0)
        else:
            most = np.vstack([covered, 1 - covered.sum(axis=0)]).argmax(axis=0)
            codes[rows], by_class[rows] = np.array([*named, -1])[most], True
    unmasked = np.isnan(shares) & ~by_class
    if faults and (strict or unmasked.all()):
        raise faults[0]
    if faults:
        cause = f"Left out {counted(len(faults), 'mask')}."
        dataset = dataset.with_notes(Message(cause, faults[0].message))
    if unmasked.all():
        raise InputError(
            f"No mask in {folder} is named like an image. Give the mask of a.jpg the name a.png."
        )
    if not place:
        # Labels may come later, and scoring then puts these two words into theirs.
        codes = np.where(unmasked, -1, shares > 0).astype(np.int32)
        return replace(dataset, truth=Texts(codes, ("background", "masked")))
    background = _background(dataset, shares)
    found, plain = (by_bag[bag_of] for by_bag in _found_classes(dataset, background))
    # Collections often hold no mask for a picture in which there is nothing to find.
    codes[(shares == 0) | (by_class & (codes < 0)) | (unmasked & plain)] = background
    codes[shares > 0] = found[shares > 0]
    return replace(dataset, truth=Texts(codes, tuple(place)) if (codes >= 0).any() else None)


def mask_files(
    dataset: Dataset, folder: Path
) -> tuple[list[list[tuple[Path, str | None]]], list[InputError]]:
    """Each image's masks, with the class that a mask's folder gives it if any, and an error for
    each mask that cannot be placed."""
    masks, paths = Companions(folder), [ref.path or Path(ref.name) for ref in dataset.sources]
    own, faults = _own_masks(dataset, masks, paths)
    has_class = np.zeros(len(paths), bool)
    has_class[dataset.bags.frames] = (dataset.labels.codes >= 0)[dataset.bags.bag_of]
    # Folders of masks that are named like those of the images are not a mask for each class.
    taken = {mask for path in paths for mask in (masks.one_of(path), *masks.parts_of(path))}
    mirrored = any(mask and mask.parent != folder for mask in taken)
    files: list[list[tuple[Path, str | None]]] = []
    for path, pieces, labelled in zip(paths, own, has_class, strict=True):
        others = [] if mirrored or pieces else [m for m in masks.of(path) if m.parent != folder]
        by_class = not pieces and not (len(others) == 1 and labelled)
        files.append([(m, m.parent.name if by_class else None) for m in pieces or others])
    return files, faults


def _own_masks(
    dataset: Dataset, masks: Companions, paths: list[Path]
) -> tuple[list[list[Path]], list[InputError]]:
    """Each image's masks, and an error for each mask whose name fits images of several classes."""
    codes = np.full(len(paths), -1)
    codes[dataset.bags.frames] = dataset.labels.codes[dataset.bags.bag_of]
    classes = [dataset.classes[code] if code >= 0 else "" for code in codes]
    plain = {path for path, name in zip(paths, classes, strict=True) if name == dataset.background}
    paired = masks.paired(paths, unlikely=plain)
    claims = Counter(mask for mask, _ in set(zip(paired, classes, strict=True)) if mask)
    own = [
        masks.parts_of(path) or ([mask] if mask and claims[mask] == 1 else [])
        for path, mask in zip(paths, paired, strict=True)
    ]
    remedy = "Move it into a folder that is named like its image's."
    return own, [
        InputError(f"The mask {mask} is named like images of several classes. {remedy}")
        for mask in sorted(claims)
        if claims[mask] > 1
    ]


def _background(dataset: Dataset, shares: Array) -> int:
    """The dataset's background, else the one class whose bags have nothing masked, else -1."""
    if dataset.background in dataset.classes:
        return dataset.classes.index(dataset.background)
    if np.isnan(shares).all():
        return -1
    masked = dataset.labels.values[dataset.bags.max(shares > 0)].any(axis=0)
    clean = np.flatnonzero(dataset.labels.used() & ~masked)
    return int(clean[0]) if len(clean) == 1 else -1


def _found_classes(dataset: Dataset, background: int) -> tuple[Array, Array]:
    """For each bag: the class of what is masked in it or -1, and whether it is all background."""
    others = np.flatnonzero(np.arange(len(dataset.classes)) != background)
    values = dataset.labels.values
    held = values[:, others] > 0
    plain = np.asarray(values.any(axis=1) & ~held.any(axis=1))
    only = others[0] if len(others) == 1 else -1
    return np.where(held.sum(axis=1) == 1, held @ others, only), plain


def _masked_share(dataset: Dataset, image: int, rows: Array, path: Path) -> Array:
    """How much of each instance is masked. A mask may be a scaled copy, as those of slides are."""
    ref = dataset.sources[image]
    mask = read_mask(path, ref.page) != 0
    scale = np.array(mask.shape[::-1]) / (ref.width, ref.height)
    rounding = 2 * max(scale.max(), 1) / min(ref.width, ref.height)
    if abs(scale[0] - scale[1]) > rounding + 0.01 * scale.max():
        raise InputError(
            f"The mask {path} is {mask.shape[1]} × {mask.shape[0]} pixels, and its image is "
            f"{ref.width} × {ref.height}. Give them the same shape."
        )
    if not mask.any():
        return np.zeros(len(rows))
    regions = region_map(dataset, image)
    if regions is not None and regions.shape == mask.shape:
        inside = regions >= 0
        places = np.searchsorted(rows, regions[inside])
        return np.bincount(places, mask[inside], len(rows)) / np.bincount(places)
    assert dataset.bags.boxes is not None
    corner, size = dataset.bags.boxes[rows, :2], dataset.bags.boxes[rows, 2:]
    left, top = (corner * scale).astype(int).T
    right, bottom = np.minimum(np.ceil((corner + size) * scale).astype(int), mask.shape[::-1]).T
    count = box_sums(mask, left, top, right, bottom)
    return np.asarray(count / ((right - left) * (bottom - top)))


def box_sums(mask: Array, left: Array, top: Array, right: Array, bottom: Array) -> Array:
    """How many pixels of a mask are set in each box, from a table of summed areas."""
    sums = np.pad(mask, ((1, 0), (1, 0))).cumsum(0, dtype=np.int32).cumsum(1, dtype=np.int32)
    return np.asarray(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
