"""The options that turn images into instances. With its guesses filled in, this is the recipe."""

from dataclasses import dataclass
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.options import EncoderOptions, channels_option, option


@dataclass(frozen=True, kw_only=True)
class ImageOptions(EncoderOptions):
    """How images are cut and encoded, and where their masks are. None means "choose for me"."""

    tile: int | str | None = option(None, "A tile's side in image pixels, or 'whole'.", "PX")
    instances: str | None = option(None, "tiles (the default), superpixels or objects.", "KIND")
    objects: str | None = option(
        None, "A folder of label masks, in which each number is an object.", "DIR", per_input=True
    )
    channels: tuple[str, ...] = channels_option()
    intensity: tuple[str, ...] = option(
        (), "Black and white in 16-bit or float images: one range, or one a channel.", "LOW:HIGH"
    )
    microns_per_pixel: float | None = option(
        None, "The resolution at which tile sizes are counted, where files state theirs.", "UM"
    )
    mm_per_pixel: float | None = option(
        None, "The scale of photos, for sizes in mm. It overrules a stated one.", "X", measure=True
    )
    region: str | None = option(
        None, "A mask or shapes: only this part of every image is searched.", "FILE"
    )
    outside: str | None = option(
        None, "hide or keep, for the encoder, what lies outside the region.", "WHAT"
    )
    glass: str | None = option(None, "skip (the default) or keep a slide's empty glass.", "WHAT")
    encoder_sha256: str | None = option(None, "The hash that an .onnx encoder must have.", "HEX")
    masks: str | None = option(
        None, "A folder of truth masks, named like their images.", "DIR", per_input=True
    )
    shapes: str | None = option(
        None, "LabelMe, GeoJSON, Pascal VOC, COCO or YOLO files.", "PATH", per_input=True
    )
    shapes_as: str | None = option(
        None, "Take shapes as labels (the default), truth or bags.", "ROLE", per_input=True
    )

    def for_display(self) -> "ImageOptions":
        """Only the options that decide the pixels, so that caches of pixels outlive the rest."""
        return ImageOptions(channels=self.channels, intensity=self.intensity)

    def files(self) -> dict[str, Path]:
        names = ["masks", "objects", "shapes", "weights"]
        names += ["encoder"] if is_onnx_file(self.encoder) else []
        return {name: Path(getattr(self, name)) for name in names if getattr(self, name)}


def is_onnx_file(encoder: str | None) -> bool:
    return encoder is not None and encoder.lower().endswith(".onnx")


def image_options(recipe: DataOptions) -> ImageOptions:
    return recipe.for_medium(ImageOptions)
