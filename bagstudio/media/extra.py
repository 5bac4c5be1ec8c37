"""The decoders that come with the extra ``media``."""

from importlib import import_module
from typing import Any

from bagstudio.core.errors import InputError


def decoder(module: str) -> Any:
    """The module that decodes sound and video, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            "Reading sound and video needs the extra 'media'. "
            'Install it with: pip install "bagstudio[media]"'
        ) from error
