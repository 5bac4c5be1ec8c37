"""Lay instances on images by a recipe, without encoding them."""

from collections.abc import Sequence

import numpy as np

from bagstudio.core.arrays import Array, offsets_of, run_of_row
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset, Source
from bagstudio.core.labels import Labels
from bagstudio.core.progress import report
from bagstudio.core.store import RowStore
from bagstudio.media.images.features.image_features import ImageFeatures, feature_names
from bagstudio.media.images.instances.layout import check_count, instance_boxes
from bagstudio.media.images.instances.tile_grid import TileGrid
from bagstudio.media.images.io.unreadable import UnreadableError, skipped_notes
from bagstudio.media.images.options import image_options
from bagstudio.media.images.recipe import complete


def features_of(
    refs: Sequence[Source], counts: Sequence[int] | Array, recipe: DataOptions, width: int
) -> RowStore:
    """The cached features of images with so many instances each. It touches no file."""
    options, pairs = image_options(recipe), zip(refs, counts, strict=True)
    return RowStore(
        tuple(ImageFeatures(ref, options, int(rows), width) for ref, rows in pairs), width
    )


def dataset_of(
    refs: Sequence[Source], recipe: DataOptions, *, skip_unusable: bool = False
) -> Dataset:
    """One unlabelled bag per image. With ``skip_unusable``, an image without any instance is left
    out with a note, unless it is the last."""
    options = complete(image_options(recipe), refs)
    recipe = recipe.having(**vars(options))
    tiles = sum(len(TileGrid.of(ref, options)) for ref in refs if not ref.slide)
    check_count(tiles, "These images")
    kept, boxes, skipped = [], [], {}
    for done, ref in enumerate(refs):
        report("Cutting images", done, len(refs))
        try:
            boxes.append(instance_boxes(ref, options))
            kept.append(ref)
        except UnreadableError as error:
            skipped[ref.name] = error.reason
            if not skip_unusable or (not kept and done == len(refs) - 1):
                raise
    counts = [len(some) for some in boxes]
    check_count(sum(counts), "These images")
    offsets, names = offsets_of(counts), feature_names(options)
    store = features_of(kept, counts, recipe, len(names))
    frames = run_of_row(offsets).astype(np.int32)
    return Dataset(
        bags=Bags(store, offsets, boxes=np.concatenate(boxes), frames=frames),
        labels=Labels.build(offsets),
        bag_names=tuple(ref.name for ref in kept),
        columns=tuple(Column(name) for name in names),
        rows=np.arange(offsets[-1]),
        sources=tuple(kept),
        medium="images",
        recipe=recipe,
        notes=skipped_notes(skipped),
    )
