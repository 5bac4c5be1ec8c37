"""How an option is declared. Its flag and its Python keyword derive from the declaration."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any


def option(
    default: Any,
    help: str,
    metavar: str = "TEXT",
    *,
    per_input: bool = False,
    measure: bool = False,
) -> Any:
    """A dataclass field that is a data option, with the text that ``--help`` shows for it.

    One that is ``per_input`` describes a single input, so a model does not apply it to new data.
    A ``measure`` only sizes what is found, so it may change once the data is read or trained on.
    """
    metadata = {"help": help, "metavar": metavar, "per_input": per_input, "measure": measure}
    return field(default=default, metadata=metadata)


def channels_option() -> Any:
    """The field ``channels``, for each medium that has channels."""
    return option((), "The channels to use: an image's from 1, a signal's by column.", "N,N")


@dataclass(frozen=True, kw_only=True)
class MediumOptions:
    """The base of a medium's own options. Values are text, numbers, or tuples of text."""

    def portable(self) -> dict[str, Any]:
        """The options that decide the instances and their features, whatever the input."""
        own = (f for f in fields(self) if not (f.metadata["per_input"] or f.metadata["measure"]))
        return {f.name: getattr(self, f.name) for f in own}

    def files(self) -> dict[str, Path]:
        """The files and folders that the options name and a project needs again, by option."""
        return {}


@dataclass(frozen=True, kw_only=True)
class EncoderOptions(MediumOptions):
    """The base of the options of media with encoders, which thereby share these three flags."""

    encoder: str | None = option(
        None,
        "basic, which needs no download, or a network. For images and video: dinov2-registers "
        "(the default), dinov2-small, resnet18, or an .onnx file. For sound: whisper-tiny. "
        "For documents: all-MiniLM-L6-v2 (the default) or multilingual.",
        "NAME",
    )
    precision: str | None = option(
        None, "int8 or float32, for a network. The default suits this computer.", "TYPE"
    )
    weights: str | None = option(
        None, "A local copy of the encoder's weights.", "PATH", per_input=True
    )

    def files(self) -> dict[str, Path]:
        return {"weights": Path(self.weights)} if self.weights else {}


@dataclass(frozen=True, kw_only=True)
class WindowOptions(EncoderOptions):
    """The base of the options of media that are cut in time."""

    window: float | None = option(
        None, "The length of an instance in a recording. By default, from the data.", "SECONDS"
    )
