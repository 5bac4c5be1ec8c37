"""A folder of files that are a bag each, or one such file. Nothing is encoded yet."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.formats.readers.sources.bags import labelled_bags
from bagstudio.formats.readers.sources.files import source_files, sources_of, with_labels_file
from bagstudio.media.lookup import encoding_medium, medium_of
from bagstudio.media.unreadable import skipped_notes


def read_sources(
    path: Path, options: DataOptions, *, like: Sequence[Column] | None = None
) -> Dataset:
    """The reader of any ``EncodedMedium``, which ``options.as_`` names.

    ``like`` holds a model's columns. Its label, group and bag columns may then be absent.
    """
    path, kind = Path(path).absolute(), encoding_medium(options)
    assert kind is not None
    options, notes = with_labels_file(path, options)
    options = options.having(**{name: str(p.absolute()) for name, p in options.files().items()})
    files = source_files(path, kind.suffixes | kind.borrowed_suffixes, options, kind.inputs_noun)
    read = partial(kind.sources_in, recipe=options)
    sources, skipped = sources_of(path, files, read, kind.inputs_noun)
    dataset = kind.cut(sources, options, skip_unusable=True)
    check_columns(dataset, like, path)
    dataset = replace(
        dataset,
        inputs=(path, Path(options.labels)) if options.labels else (path,),
        notes=(*skipped_notes(skipped), *dataset.notes, *notes),
    )
    return labelled_bags(dataset, applying=like is not None)


def check_columns(dataset: Dataset, like: Sequence[Column] | None, path: Path) -> None:
    """Refuse encoded data whose features are not a model's."""
    if like is not None and [c.name for c in dataset.columns] != [c.name for c in like]:
        noun = medium_of(dataset).inputs_noun
        raise InputError(
            f"The model was not trained on features like those of the {noun} in {path}. "
            "Apply it to the kind of data that it was trained on, with its own encoder."
        )
