"""Bags among named arrays, as NPZ, HDF5 and MATLAB files hold them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagstudio.core.arrays import Array
from bagstudio.core.background import find_background
from bagstudio.core.data_options import DataOptions
from bagstudio.core.errors import InputError
from bagstudio.core.texts import Texts
from bagstudio.core.words import listed, quoted
from bagstudio.formats import limits
from bagstudio.formats.roles.groups import per_bag
from bagstudio.formats.spelling import as_names, evident_groups, name_key, recode, tidy, whole
from bagstudio.formats.table.table import Cells, Numbers, Table

FEATURES = ("features", "feats", "x", "data", "instances", "embeddings", "bags")
BAGS = ("bag", "bags", "bag_ids", "bag_id", "bag_idx", "bag_index")
LABELS = ("label", "labels", "y", "bag_labels", "bag_label", "target", "targets")
COORDINATES = ("coords", "coordinates")
_SIZES = ("sizes", "bag_sizes", "lengths")
_ROLES = {"ids": "id", "groups": "group", "instance_labels": "instance_label"}


def pick(names: Iterable[str], usual: Sequence[str]) -> str | None:
    keys = {name_key(name): name for name in names}
    return next((keys[key] for key in usual if key in keys), None)


def is_numeric(array: Array) -> bool:
    return array.dtype.kind in "biuf"


def words(array: Array) -> Texts:
    """A vector of numbers, strings or bytes as text."""
    cells = (
        cell.decode(errors="replace") if isinstance(cell, bytes) else "" if cell != cell else cell
        for cell in array.ravel().tolist()
    )
    texts = Texts.of(map(str, cells))
    return recode(texts, whole if is_numeric(array) else tidy)


def table_of(path: Path, arrays: Mapping[str, Array]) -> Table:
    """One matrix with a bag for each row, a stack of equally large bags, or an array per bag."""
    matrices = {n: a for n, a in arrays.items() if is_numeric(a) and a.ndim in (2, 3) and a.size}
    wide = [name for name, array in matrices.items() if array.shape[-1] > 1]
    name = pick(matrices, FEATURES) or (wide[0] if len(wide) == 1 else None)
    rest = {n: a for n, a in arrays.items() if n != name}
    if name is None:
        bags = {n: a for n, a in matrices.items() if a.ndim == 2 and n != pick(rest, LABELS)}
        if len({array.shape[1] for array in bags.values()}) != 1:
            raise InputError(
                f"{path} holds {listed(arrays) or 'no arrays'}, but no clear matrix of features. "
                "Name it 'features', beside 'bags' and 'labels', or save a matrix per bag."
            )
        rest = {n: a for n, a in arrays.items() if n not in bags}
        return table_of_bags(path, list(bags.values()), list(bags), rest)
    matrix = matrices[name]
    if matrix.ndim == 3:
        return table_of_bags(path, list(matrix), (), rest)
    return _table(path, matrix, *_bags(path, rest, len(matrix)), rest)


def table_of_bags(
    path: Path, bags: Sequence[Array], names: Sequence[str], rest: Mapping[str, Array]
) -> Table:
    sizes = [len(bag) for bag in bags]
    bag_of = np.repeat(np.arange(len(bags)), sizes)
    every = tuple(names or map(str, range(1, len(bags) + 1)))
    return _table(path, np.concatenate(bags), Texts(bag_of, every), bag_of, rest)


def with_bag_labels(table: Table) -> Table:
    """The field's formats may label each instance: a bag is then positive if any of its rows is."""
    if not {"bag", "label"} <= set(table.columns) or "truth" in table.columns:
        return table
    bags, labels = table.texts("bag"), recode(table.texts("label"), whole)
    background = find_background(labels.values)
    mixed = len(per_bag(labels.codes, bags.codes, len(bags.values))[2])
    if not mixed or background is None or len(labels.values) != 2:
        return table
    absent = labels.values.index(background)
    found = np.isin(bags.codes, bags.codes[labels.codes == 1 - absent])
    label = Texts(np.where(found, 1 - absent, absent), labels.values)
    note = (
        "The instances have labels, which are the truth. "
        f"A bag is {quoted(labels.values[1 - absent])} if any of its instances is."
    )
    columns = {**table.columns, "label": label, "truth": labels}
    return replace(table, columns=columns, notes=(*table.notes, note))


def _bags(path: Path, arrays: dict[str, Array], count: int) -> tuple[Texts | None, Array | None]:
    """Each row's bag, and its position in the arrays that have one value per bag."""
    name = pick(arrays, (*BAGS, "offsets", *_SIZES))
    if name is None:
        return None, None
    given = arrays.pop(name).ravel()
    if name_key(name) not in BAGS and is_numeric(given):
        sizes = (np.diff(given) if name_key(name) == "offsets" else given).astype(np.int64)
        if sizes.sum() == count and (sizes >= 0).all():
            given = np.repeat(np.arange(len(sizes)), sizes)
            return words(given + 1), given
        given = given[:0]
    if len(given) != count:
        raise InputError(
            f"{path}: {quoted(name)} does not fit the {count:,} rows of features. Save it again."
        )
    bags = as_names(words(given))
    # Numbered bags are listed by number, and named ones as they come.
    return bags, np.unique(given, return_inverse=True)[1] if is_numeric(given) else bags.codes


def _table(
    path: Path, matrix: Array, bags: Texts | None, bag_of: Array | None, rest: Mapping[str, Array]
) -> Table:
    limits.check_shape(path, *matrix.shape)
    columns: dict[str, Cells] = {} if bags is None else {"bag": bags}
    label, coordinates = pick(rest, LABELS), pick(rest, COORDINATES)
    place: tuple[str, ...] = ()
    for name, array in rest.items():
        if name == coordinates and array.shape == (len(matrix), 2) and is_numeric(array):
            place = ("x", "y")
            columns |= zip(place, map(Numbers, array.T.astype(np.float64)), strict=True)
            continue
        cells = _marks(array, bag_of) if name == label and min((*array.shape, 2)) > 1 else None
        vector = array.size == max((*array.shape, 1))
        cells = words(array) if vector else cells
        if cells is not None and len(cells) != len(matrix):
            fits = bag_of is not None and len(cells) == bag_of.max() + 1
            cells = cells[bag_of] if fits and bag_of is not None else None
        if cells is not None:
            columns["label" if name == label else _ROLES.get(name, name)] = cells
        elif name == label:
            raise InputError(
                f"{path}: {quoted(name)} has the shape {array.shape}, which is neither one label "
                "per bag nor one per row. Save it again."
            )
    roles = {"bag", "label", "truth", *_ROLES.values(), *place, *evident_groups(list(columns))}
    aside = tuple(name for name in columns if name not in roles)
    table = Table.of(path, matrix, columns)
    return replace(table, suggested=DataOptions(place=place, ignore=aside))


def _marks(array: Array, bag_of: Array | None) -> Texts | None:
    """Sets of classes from a matrix with a positive number for each class of a bag."""
    if array.ndim != 2 or not is_numeric(array) or not np.isin(array, (-1, 0, 1)).all():
        return None
    if bag_of is not None and array.shape[1] == bag_of.max() + 1 != len(array):
        array = array.T
    single = ((array > 0).sum(axis=1) == 1).all()
    sets = (";".join(f"class {at + 1}" for at in np.flatnonzero(row > 0)) for row in array)
    return Texts.of(cell if single else cell + ";" for cell in sets)
