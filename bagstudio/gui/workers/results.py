"""What the workers do for the results panel and for exports."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bagstudio.core.errors import InputError
from bagstudio.gui.workers.tasks import Source


def on_dataset(source: Source, function: Callable[..., Any], *args: Any) -> Any:
    """``function(dataset, *args)`` on the project's present data."""
    dataset = source.dataset()
    if dataset is None:
        raise InputError("The bags changed in the meantime. Try again.")
    return function(replace(dataset, inputs=(*dataset.inputs, source.path)), *args)
