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
    weights: str | None = option(
        None, "A local copy of the encoder's weights.", "PATH", per_input=True
    )
    masks: str | None = option(
        None, "A folder of truth masks, named like their images.", "DIR", per_input=True
    )
