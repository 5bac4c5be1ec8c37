"""The decoders that come with the extra ``media``."""

from importlib import import_module
from typing import Any

from bagstudio.core.errors import InputError

_PURPOSES = {"av": "sound and video", "pypdf": "PDF files", "docx": "Word files"}


def decoder(module: str) -> Any:
    """The module ``av``, ``pypdf`` or ``docx``, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"Reading {_PURPOSES[module]} needs the extra 'media'. "
            'Install it with: pip install "bagstudio[media]"'
        ) from error
