"""What the workers do for the results panel and for exports."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import InputError
from bagstudio.gui.workers.tasks import Source


def on_dataset(source: Source, function: Callable[..., Any], *args: Any) -> Any:
    """``function(dataset, *args)`` on the project's present data."""
    dataset = source.dataset()
    if dataset is None:
        raise InputError("The bags changed in the meantime. Try again.")
    return function(replace(dataset, inputs=(*dataset.inputs, source.path)), *args)


def write_exports(
    dataset: Dataset, parts: dict[str, Any], folder: Path, names: Sequence[str], held_out: bool
) -> list[Path]:
    """Export with the other fields of ``Results`` as the window shows them."""
    from bagstudio.evaluate.crossval import with_held_out
    from bagstudio.export.registry import export
    from bagstudio.export.results import Results

    results = Results(dataset, **parts)
    if held_out:
        results = replace(results, prediction=with_held_out(results.prediction, results.evaluation))
    return export(results, folder, names)
