"""Errors that are the user's to fix. Each message names the cause, the place and the remedy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bagstudio.core.messages import ONE_OF, Message, Option


class BagstudioError(ValueError):
    """Input that cannot be used. It is shown without a traceback, and commands exit with 2.

    It takes the arguments of a `Message`: the cause, and perhaps a remedy that names options.

    Examples
    --------
    >>> try:
    ...     bagstudio.read("absent.csv")
    ... except BagstudioError as error:
    ...     message = str(error)
    """

    @property
    def message(self) -> Message:
        return Message(*self.args)

    def __str__(self) -> str:
        return self.message


class InputError(BagstudioError):
    """A file, folder or option cannot be used."""


class NoBagsError(InputError):
    """New data lacks the column that formed the bags of a model's training data."""


class DepthError(InputError):
    """New images have more bits than the earlier ones. The last argument is their likely range."""


class LabelError(BagstudioError):
    """The labels are too few, or of the wrong kind, for what was asked."""


class BackgroundError(LabelError):
    """The method needs a background class, and the class names do not settle which."""


class TooLargeError(BagstudioError):
    """The input is past a stated limit."""


class WeightsError(BagstudioError):
    """An encoder's pretrained weights are not at hand."""


class WriteError(BagstudioError):
    """A file cannot be written."""


@contextmanager
def explained(kinds: tuple[type[BaseException], ...], cause: str, remedy: str) -> Iterator[None]:
    """Raise a library's errors of these kinds as an ``InputError``, with its reason in brackets."""
    try:
        yield
    except BagstudioError:
        raise
    except kinds as error:
        raise InputError(f"{cause} ({error}). {remedy}") from error


def check_choice(option: str, value: str | None, choices: Sequence[str]) -> None:
    """Refuse the value of an option unless it is one of the choices, or unset."""
    if value not in (None, *choices):
        cause = f"There is no choice '{value}'."
        raise InputError(cause, ONE_OF, Option(option), ", ".join(choices))
