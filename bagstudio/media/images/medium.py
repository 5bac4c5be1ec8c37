"""The medium of images: instances are tiles, superpixels or objects on photos and slides.

Their features come from an encoder, or from a table whose rows name places on images.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset, Source
from bagstudio.core.findings import Finding, Findings
from bagstudio.core.nouns import Nouns
from bagstudio.core.prediction import Prediction
from bagstudio.core.texts import Texts
from bagstudio.media.base import Medium
from bagstudio.media.encoding.medium import EncodedMedium
from bagstudio.media.images import measures
from bagstudio.media.images.io.files import SUFFIXES
from bagstudio.media.images.io.intensity import FULL, is_bit_depth
from bagstudio.media.images.options import ImageOptions, image_options
from bagstudio.media.images.search_region import has_region, is_same_region, searched_points
from bagstudio.media.images.size_words import area_words, length_words
from bagstudio.media.images.tile_smoothing import TileSmoother

_MOST_ON_A_CARD = 4


class Images(EncodedMedium):
    suffixes = unhashed_suffixes = SUFFIXES
    features = "bagstudio.media.images.features.image_features:ImageFeatures"
    claims = "bagstudio.formats.readers.folders:holds_images"
    reader = "bagstudio.formats.readers.images.folder:read_images"
    array_reader = "bagstudio.formats.readers.images.arrays:read_arrays"
    shows_if_whole = True
    views: ClassVar[Mapping[str, str]] = {
        "Image": "bagstudio.gui.views.image.view:ImageView",
        **Medium.views,
    }
    first_view = detail_view = "Image"
    exports: ClassVar[tuple[str, ...]] = ("overlays", "masks", "geojson", "coco", "yolo")
    matcher = "bagstudio.formats.annotations.overlaps:matches"
    smoother = TileSmoother()
    portraits = "bagstudio.gui.views.image.portraits:ImagePortraits"
    has_pictures = True
    finding_headings = ("Area", "Length")
    inputs_noun = "images"
    usual_nouns = Nouns("photo", "region")
    scenario_titles: ClassVar[Mapping[str, str]] = {
        "SI-SI": "Paint regions, find more like them",
        "SI-MI": "Label single items, classify sets",
        "MI-SI": "Label whole bags, find the instances",
        "MI-MI": "Label whole bags, classify whole bags",
    }

    @classmethod
    def sources_in(cls, path: Path, name: str, recipe: DataOptions) -> list[Source]:
        from bagstudio.media.images.io.headers import refs_of

        return refs_of(path, name)

    @classmethod
    def completed(cls, recipe: DataOptions, sources: Sequence[Source]) -> DataOptions:
        from bagstudio.media.images.instances.tile_grid import TileGrid
        from bagstudio.media.images.recipe import complete

        options = complete(image_options(recipe), sources)
        cls.check_count(sum(len(TileGrid.of(one, options)) for one in sources if not one.slide))
        return recipe.having(**vars(options))

    @classmethod
    def boxes(cls, source: Source, recipe: DataOptions) -> Array:
        from bagstudio.media.images.instances.layout import instance_boxes

        return instance_boxes(source, image_options(recipe))

    @classmethod
    def feature_names(cls, recipe: DataOptions) -> list[str]:
        from bagstudio.media.images.features.image_features import feature_names

        return feature_names(image_options(recipe))

    @classmethod
    def check_count(cls, count: int) -> None:
        from bagstudio.media.images.instances.layout import check_count

        check_count(count, "These images")

    @property
    def options(self) -> ImageOptions:
        return image_options(self.dataset.recipe)

    @property
    def nouns(self) -> Nouns:
        dataset = self.dataset
        one_each = 0 < len(dataset) == len(dataset.sources)
        picture = "slide" if one_each and dataset.sources[0].slide else "photo"
        tiled = isinstance(self.options.tile, int) or self.options.instances == "superpixels"
        whole = not one_each and len(dataset.sources) == dataset.bags.n_instances
        part = "object" if self.holds_objects else picture if whole and not tiled else "region"
        return Nouns(picture if one_each else "bag", part)

    @property
    def share_of(self) -> str:
        tiled = isinstance(self.options.tile, int) and self.options.instances in (None, "tiles")
        return "the area" if tiled else super().share_of

    @property
    def settings_dialog(self) -> str:
        dialog = "bagstudio.gui.dialogs.image_settings.dialog:ImageSettingsDialog"
        return dialog if self.is_encoded else ""

    def describe(self) -> dict[str, str]:
        encoder, tile = self.options.encoder, self.options.tile
        rows = {"Images": f"encoder {encoder}, tile {tile}"} if encoder else {}
        return rows | measures.describe(self.dataset)

    def parts_of(self, path: Path) -> list[Path]:
        """A MIRAX slide keeps its pixels in a folder of its own name."""
        return list(path.with_suffix("").glob("*.*")) if path.suffix.lower() == ".mrxs" else []

    def companions_in(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        from bagstudio.media.images.io.companions import Companions

        found = Companions(folder)
        return [one for file in files for one in (*found.of(file), *found.parts_of(file))]

    @property
    def is_encoded(self) -> bool:
        return bool(self.dataset.sources) and self.options.encoder is not None

    @property
    def tile_features(self) -> str | None:
        if not self.is_encoded or not isinstance(self.options.tile, int) or self.options.objects:
            return None
        return "measures" if self.options.encoder == "basic" else "embedding"

    @property
    def holds_objects(self) -> bool:
        return self.options.instances == "objects"

    @property
    def encodes_slowly(self) -> bool:
        return any(ref.slide for ref in self.dataset.sources)

    def differences(self, trained: DataOptions) -> dict[str, Any]:
        wanted = image_options(trained)
        found = super().differences(trained) if self.is_encoded and wanted.encoder else {}
        if wanted.encoder_sha256 is not None and "encoder_sha256" not in found:
            # An .onnx file is known by its hash, wherever it lies.
            found.pop("encoder", None)
        if wanted.intensity == FULL and is_bit_depth(self.options):
            # Pictures of 12 bits, say, look like those of 8 once their depth is stated.
            found.pop("intensity", None)
        # A model of whole images has seen all that a region can show. One that was trained within
        # a region has seen neither what lies outside it nor its border in another place.
        if not has_region(wanted) or is_same_region(self.options, wanted):
            found.pop("region", None)
        if not has_region(self.options) and "region" not in found:
            found.pop("outside", None)
        elif not has_region(wanted) and found.pop("outside", "") is None:
            found |= {"outside": "keep"} if self.options.outside == "hide" else {}
        return found

    def with_measures(self) -> Dataset:
        return measures.with_measures(self.dataset)

    def places(self) -> dict[str, Array | Texts]:
        bags = self.dataset.bags
        assert bags.boxes is not None and bags.frames is not None
        return self._placed(bags.boxes, bags.frames)

    def finding_places(self, findings: Findings) -> dict[str, Array | Texts]:
        columns = self._placed(findings.boxes, findings.frames)
        columns |= {"area_px": findings.sizes, "length_px": findings.lengths.round(1)}
        if not np.isnan(scales := measures.scales(self.dataset)).all():
            scales = scales[findings.frames]
            columns["area_mm2"] = findings.sizes * scales**2
            columns["length_mm"] = findings.lengths.round(1) * scales
        return columns

    def finding_sizes(self, findings: Findings) -> dict[str, tuple[Array, Array]]:
        sizes, bags = {"area_px": (findings.sizes, findings.totals)}, self.dataset.bags
        if not np.isnan(pixel := measures.scales(self.dataset) ** 2).all():
            assert bags.boxes is not None
            # The images of one bag may differ in scale.
            weights = bags.boxes[:, 2:].prod(axis=1, dtype=float).clip(1)
            mean = bags.sum(weights * pixel[bags.frames]) / bags.sum(weights)
            sizes["area_mm2"] = findings.sizes * pixel[findings.frames], findings.totals * mean
        return sizes

    def finding_words(self, finding: Finding) -> tuple[str, str]:
        return area_words(self.dataset, [finding]), length_words(self.dataset, finding)

    def size_words(self, findings: Sequence[Finding]) -> str:
        return area_words(self.dataset, findings)

    @property
    def has_findings(self) -> bool:
        return True

    @property
    def drops_findings(self) -> bool:
        return self.dataset.recipe.min_size is not None or self.options.region is not None

    def is_searched(self, source: Source, points: Array) -> Array:
        return searched_points(source, self.options, points)

    def find(self, prediction: Prediction) -> Findings:
        from bagstudio.media.images.findings.search import find

        return find(self.dataset, prediction)

    def cover(self, bag: int, findings: Findings | None) -> list[int]:
        """The images that stand for a bag on its card."""
        return self.dataset.sources_of(bag)[:_MOST_ON_A_CARD]

    def exported_images(self, findings: Findings | None) -> Array:
        """The images that get an overlay or a mask of their own."""
        return np.arange(len(self.dataset.sources))

    def canvas(self, bag: int) -> int | None:
        images = self.dataset.sources_of(bag)
        return images[0] if len(images) == 1 else None

    @property
    def illustrator(self) -> str:
        at_hand = len(self.files()) == len(self.dataset.sources)
        return "bagstudio.export.images.report_pictures" if at_hand else ""

    def brightness(self) -> list[float]:
        from bagstudio.media.images.brightness import brightness

        return brightness(self.dataset)

    def look_alikes(self, bags: Array, pairs: Array) -> Array:
        from bagstudio.media.images.repeat_shots import repeat_shots

        return repeat_shots(self.dataset, bags, pairs) if self.is_encoded else pairs[:0]

    def _placed(self, boxes: Array, frames: Array) -> dict[str, Array | Texts]:
        """The columns of boxes. The image is named only where the bag's name does not say it."""
        names = tuple(ref.name for ref in self.dataset.sources)
        columns: dict[str, Array | Texts] = {}
        columns.update(zip(("x", "y", "width", "height"), boxes.T, strict=True))
        if names != self.dataset.bag_names:
            columns["image"] = Texts(frames, names)
        return columns
