"""One .h5, .npy or .npz file per bag. The features stay in the files until they are needed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bagstudio.core.arrays import Array, offsets_of
from bagstudio.core.bags import Bags
from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Column, Dataset
from bagstudio.core.errors import InputError
from bagstudio.core.labels import Labels
from bagstudio.core.messages import Message
from bagstudio.core.progress import report
from bagstudio.core.store import RowStore
from bagstudio.core.texts import Texts
from bagstudio.core.words import counted, listed, quoted
from bagstudio.formats import limits
from bagstudio.formats.readers import named_arrays, numpy_files
from bagstudio.formats.readers.folders import ARRAY_FORMATS, bag_names, bag_paths
from bagstudio.formats.readers.named_arrays import is_numeric, pick, words
from bagstudio.formats.readers.patches import Patches, patches_of, patching_folders
from bagstudio.formats.registry import format_of
from bagstudio.formats.roles import places
from bagstudio.formats.spelling import FILE, FOLDER, named, unify
from bagstudio.formats.table.numbers import as_features
from bagstudio.formats.table.table import feature_names


@dataclass(frozen=True)
class FilePart:
    """The features in a bag's file."""

    path: Path
    rows: int

    def read(self, start: int, stop: int) -> Array:
        with _arrays(self.path) as arrays:
            features = _features(arrays)
            if features is None or _shape(features)[0] != self.rows:
                raise InputError(f"{self.path} has changed since it was read. Open it again.")
            matrix = features if features.ndim == 2 else features[()].reshape(_shape(features))
            return as_features(matrix[start:stop])


@dataclass(frozen=True, eq=False)
class _BagFile:
    path: Path
    shape: tuple[int, int]
    patches: Patches | None
    label: str


def holds_array_bags(path: Path, options: DataOptions) -> bool:
    """Whether the input is .h5 or .npy files that hold one bag each, such as a slide's patches."""
    if path.is_dir():
        return format_of(bag_paths(path, options)[0]) in ARRAY_FORMATS
    if format_of(path) not in ARRAY_FORMATS or path.suffix.lower() == ".npy":
        return False
    with _arrays(path) as arrays:
        many = pick(arrays, (*named_arrays.BAGS, "offsets"))
        return pick(arrays, named_arrays.COORDINATES) is not None and many is None


def read_bags(source: Path, options: DataOptions, like: Sequence[Column] | None) -> Dataset:
    paths = bag_paths(source, options) if source.is_dir() else [source]
    found, patching = [], patching_folders(paths[0].parent)
    for done, path in enumerate(paths):
        report("Reading files", done, len(paths))
        found.append(_inspect(path, patching))
    files = [file for file in found if file is not None and file.shape[0]]
    if not files:
        raise InputError(
            f"{paths[0]} holds no features. If it has only patch coordinates, extract the features "
            "first and open their folder, or open the slides themselves."
        )
    names = bag_names([file.path for file in files])
    columns = _columns(files, like)
    offsets = offsets_of([file.shape[0] for file in files])
    limits.check_shape(source, 1, len(columns))
    parents = Texts.of(file.path.parent.name for file in files)
    classes = parents if options.label == FOLDER else Texts.of(file.label for file in files)
    if options.label not in (None, FOLDER, "label") and options.labels is None and like is None:
        if named(options.label):
            raise InputError(
                f"The files in {source} have no column {quoted(options.label)}.",
                "Give a file that has it with {labels}, or use {label:folder}.",
            )
        classes = Texts(np.full(len(classes), -1), ())
    store = RowStore(tuple(FilePart(f.path.absolute(), f.shape[0]) for f in files), len(columns))
    skipped = [path.name for path in sorted(set(paths) - {file.path for file in files})]
    note = f"Skipped {counted(len(skipped), 'file')} without features: {listed(skipped, 3)}."
    dataset = Dataset(
        bags=Bags(store, offsets),
        labels=Labels.build(offsets, [name or None for name in unify(classes).tolist()]),
        bag_names=tuple(names),
        columns=columns,
        rows=np.arange(offsets[-1]),
        bag_extras={FOLDER: parents} if len(parents.values) > 1 else {},
        recipe=replace(options, bag=(FILE,)),
        inputs=(source,),
        notes=(note,) if skipped else (),
    )
    return _on_slides(dataset, files, options)


def _columns(files: list[_BagFile], like: Sequence[Column] | None) -> tuple[Column, ...]:
    width = files[0].shape[1] if like is None else len(like)
    for file in files:
        if file.shape[1] != width:
            other = files[0].path if like is None else "the model"
            raise InputError(
                f"{file.path} has {file.shape[1]:,} features, but {other} has {width:,}. "
                "Choose files that were all made by the same encoder."
            )
    return tuple(like or map(Column, feature_names(width)))


@contextmanager
def _arrays(path: Path) -> Iterator[Mapping[str, Any]]:
    if format_of(path) == "hdf5":
        from bagstudio.formats.readers import hdf5

        with hdf5.opened(path) as arrays:
            yield arrays
    else:
        yield numpy_files.load(path)


def _features(arrays: Mapping[str, Any]) -> Any:
    aside = (pick(arrays, named_arrays.COORDINATES), pick(arrays, named_arrays.LABELS))
    usable = [
        name
        for name, array in arrays.items()
        if name not in aside and is_numeric(array) and array.ndim and array.shape[-1]
        if array.ndim < 3 or (array.ndim == 3 and array.shape[0] == 1)
    ]
    name = pick(usable, named_arrays.FEATURES) or (usable[0] if len(usable) == 1 else None)
    return None if name is None else arrays[name]


def _shape(features: Any) -> tuple[int, int]:
    """A vector is one instance."""
    return (1 if features.ndim == 1 else features.shape[-2]), features.shape[-1]


def _inspect(path: Path, patching: list[Path]) -> _BagFile | None:
    with _arrays(path) as arrays:
        features = _features(arrays)
        if features is None:
            return None
        shape = _shape(features)
        limits.check_shape(path, *shape)
        label = arrays.get(pick(arrays, named_arrays.LABELS) or "")
        text = words(np.asarray(label[()])).at(0) if label is not None and label.size == 1 else ""
        corners = arrays.get(pick(arrays, named_arrays.COORDINATES) or "")
        if corners is None or not (0 < corners.size == 2 * shape[0] and is_numeric(corners)):
            return _BagFile(path, shape, None, text)
        return _BagFile(path, shape, patches_of(path, corners, features, patching), text)


def _on_slides(dataset: Dataset, files: list[_BagFile], options: DataOptions) -> Dataset:
    every = [file.patches for file in files if file.patches is not None]
    if len(every) < len(files):
        lacking = listed((file.path.name for file in files if file.patches is None), 3)
        note = f"There are no heatmaps, since some files have no coordinates: {lacking}."
        return dataset.with_notes(note) if every else dataset
    from bagstudio.formats.readers.images.source_slides import find_slides

    near = Path(options.image_folder or files[0].path.parent)
    slides = find_slides([file.path.stem for file in files], near)
    if any(patches.in_microns for patches in every):
        slides, notes = places.with_scales(slides, options)
        if not notes and any(file.path.stem not in slides for file in files):
            cause = "The coordinates are in microns, and stay so where no slide was found."
            notes = [Message(cause, "For pixels, name the slides' folder with {image_folder}.")]
        dataset = dataset.with_notes(*notes)
    found, boxes = {}, []
    for name, file, patches in zip(dataset.bag_names, files, every, strict=True):
        ref = slides.get(file.path.stem) or patches.canvas(name)
        scale = ref.microns_per_pixel if ref and patches.in_microns else None
        boxes.append(patches.boxes / (scale or 1))
        if ref is not None:
            found[name] = ref
    pictures = Texts(dataset.bags.bag_of, dataset.bag_names)
    return places.on_images(dataset, np.concatenate(boxes), pictures, found)
