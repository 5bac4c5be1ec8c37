"""The options that turn images into instances. With its guesses filled in, this is the recipe."""

from dataclasses import dataclass, field
from typing import Any


def option(default: Any, help: str, metavar: str = "TEXT", *, per_input: bool = False) -> Any:
    """A data option. The command line's flag and the Python keyword derive from its field.

    One that is ``per_input`` describes a single input, so a model does not apply it to new data.
    """
    return field(
        default=default, metadata={"help": help, "metavar": metavar, "per_input": per_input}
    )


@dataclass(frozen=True, kw_only=True)
class ImageOptions:
    """None means "choose for me". Values are plain: text, numbers, and tuples of those."""

    encoder: str | None = option(
        None, "dinov2-small (the default), resnet18, basic, or an .onnx file.", "NAME"
    )
    tile: int | str | None = option(None, "A tile's side in image pixels, or 'whole'.", "PX")
    instances: str | None = option(None, "tiles (the default), superpixels or objects.", "KIND")
    objects: str | None = option(
        None, "A folder of label masks, in which each number is an object.", "DIR", per_input=True
    )
    channels: tuple[str, ...] = option((), "The channels to use, counted from 1.", "N,N")
    intensity: tuple[str, ...] = option(
        (), "Black and white in 16-bit or float images: one range, or one a channel.", "LOW:HIGH"
    )
    microns_per_pixel: float | None = option(
        None, "The resolution at which a slide's tile size is counted.", "UM"
    )
    glass: str | None = option(None, "skip (the default) or keep a slide's empty glass.", "WHAT")
    precision: str | None = option(
        None, "int8 or float32, for dinov2-small. The default suits this computer.", "TYPE"
    )
    weights: str | None = option(
        None, "A local copy of the encoder's weights.", "PATH", per_input=True
    )
    encoder_sha256: str | None = option(None, "The hash that an .onnx encoder must have.", "HEX")
    masks: str | None = option(
        None, "A folder of truth masks, named like their images.", "DIR", per_input=True
    )
    shapes: str | None = option(
        None, "A folder of LabelMe or GeoJSON files, named like images.", "DIR", per_input=True
    )
    shapes_as: str | None = option(
        None, "Take shapes as labels (the default), truth or bags.", "ROLE", per_input=True
    )
