"""Instances as the rows of a table. Features are read, and rows sorted, off the window's thread."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from PySide6.QtGui import QColor

from bagstudio.core.arrays import Array
from bagstudio.core.bags import Bags
from bagstudio.core.contents import cell_text, number_text
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.core.texts import Texts
from bagstudio.core.words import natural_ranks
from bagstudio.gui import wording
from bagstudio.gui.views.loader import Loader, Recent
from bagstudio.gui.views.overlay.display import Display
from bagstudio.gui.views.table.ranges import Index
from bagstudio.gui.views.table.widths import folded
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.text import tooltip
from bagstudio.media.lookup import is_encoded, medium_of

Role = Qt.ItemDataRole
_DISPLAY = Role.DisplayRole.value
_BY_SHARE = (
    "Classes follow the bag's share: each goes to its likeliest instances until they make up that "
    "share, so an instance may get a class for which its probability is low."
)
_PAGE = 64
_TIP_CHARACTERS = 1500
_BLOCK_CELLS = 4 << 20
# Quoting every passage takes too long to repeat with each label.
_PLACES: "WeakKeyDictionary[Bags, list[Field]]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Field:
    """A column. Its ``cells`` hold one entry for each instance of the dataset; without them it is
    the raw ``feature`` at that position, or else the instance's name.

    ``colours`` has one for each text, "" for the background so that the others stand out, or the
    one that a number from 0 to 1 is shaded with. Other numbers bring such ``levels`` along,
    and the ``words`` for a cell.
    """

    title: str
    cells: Texts | Array | None = None
    feature: int | None = None
    colours: tuple[str, ...] = ()
    tip: str = ""
    categorical: bool = False
    levels: Array | None = None
    words: Callable[[float], str] | None = None

    @property
    def key(self) -> tuple[str, int | None]:
        """A feature may have the title of another column."""
        return self.title, self.feature

    @property
    def empty(self) -> bool:
        return isinstance(self.cells, Texts) and bool(self.cells.codes.max() < 0)

    @cached_property
    def numeric(self) -> bool:
        raw = self.feature is not None and not self.categorical
        return raw or isinstance(self.cells, np.ndarray)


def fields_of(display: Display) -> list[Field]:
    session = display.session
    dataset, prediction = session.dataset, session.prediction
    assert dataset is not None

    def coded(title: str, names: tuple[str, ...], codes: Array, tip: str = "") -> Field:
        colours = [session.colour(name) * (name != session.background) for name in names]
        return Field(title, Texts(codes, names), colours=tuple(colours), tip=tip)

    ids = dataset.instance_names
    fields = [
        Field("Bag", Texts(dataset.bags.bag_of, dataset.bag_names)),
        Field("Instance", ids if ids is not None and ids.codes.min() >= 0 else None),
    ]
    if not session.classless:
        own = dataset.labels.instance_codes()
        fields.append(coded("Label", dataset.classes, own, "The instance's own label"))
    if amounts := wording.instance_amounts(prediction):
        tip = wording.instance_amount_title(session, amounts)
        field = Field("Value", amounts.instances, None, (wording.AMOUNT,), tip)
        words = partial(wording.instance_amount, amounts)
        fields.append(replace(field, levels=amounts.levels(), words=words))
    if dataset.truth is not None:
        fields.append(coded("Truth", dataset.truth.values, dataset.truth.codes, "Only for scoring"))
    if prediction and not amounts and (values := prediction.instance_values) is not None:
        if prediction.instance_proba is not None and prediction.instance_codes is not None:
            called = np.where(session.predicted[dataset.bags.bag_of], prediction.instance_codes, -1)
            tip = _BY_SHARE if prediction.fitted_shares else ""
            fields.append(coded("Prediction", prediction.classes, called, tip))
        scores = prediction.instance_output == "score"
        for code, name in enumerate(prediction.classes):
            if code != prediction.background_code:
                title = f"Score: {name}" if scores else f"P({name})"
                tip = wording.SCORE if scores else f"How likely the instance is to be {name}"
                tip += f". {_BY_SHARE}" if prediction.fitted_shares and not scores else ""
                fields.append(Field(title, values[:, code], None, (session.colour(name),), tip))
    if session.medium.has_axis:
        fields += _places(dataset)
    elif dataset.bags.boxes is not None:
        fields += [Field(name, dataset.bags.boxes[:, axis]) for axis, name in enumerate("xy")]
    # The file's own copies of these would not follow the user's edits.
    recipe = dataset.recipe
    shown = {*recipe.bag, recipe.id, recipe.label, recipe.instance_label, recipe.truth}
    fields += [Field(name, cells) for name, cells in dataset.extras.items() if name not in shown]
    if not is_encoded(dataset):
        # Prose comes first, as it says most about a row.
        for place, column in sorted(enumerate(dataset.columns), key=lambda c: c[1].kind != "text"):
            fields.append(Field(column.name, feature=place, categorical=column.kind != "number"))
    return fields


def _places(dataset: Dataset) -> list[Field]:
    """Where the instances lie, as the exports have it, unless a feature says so already."""
    if dataset.bags not in _PLACES:
        places, features = medium_of(dataset).places(), {c.name for c in dataset.columns}
        _PLACES[dataset.bags] = [
            Field(n, cells) for n, cells in places.items() if n not in features
        ]
    return _PLACES[dataset.bags]


def sorted_rows(dataset: Dataset, rows: Array, field: Field, descending: bool) -> Array:
    """The rows in the order of a column, with its empty cells last."""
    cells = field.cells
    if field.feature is not None:
        values, column = dataset.bags.values, dataset.columns[field.feature]
        blocks = np.array_split(rows, len(rows) * values.shape[1] // _BLOCK_CELLS + 1)
        keys = np.concatenate([values[block][:, field.feature] for block in blocks]).astype(float)
        if column.kind != "number":
            keys = _ranks(Texts(np.nan_to_num(keys, nan=-1).astype(int), column.values))
    elif isinstance(cells, Texts):
        keys = _ranks(cells[rows])
    else:
        keys = (rows if cells is None else cells[rows]).astype(float)
    return np.asarray(rows[np.argsort(-keys if descending else keys, kind="stable")])


def _ranks(cells: Texts) -> Array:
    """Each cell's place among the texts, which go by value if all of them are numbers."""
    try:
        ranks = np.array(cells.values, float)
    except ValueError:
        ranks = np.array(natural_ranks(cells.values), float)
    return np.asarray(np.append(ranks.astype(float), np.float64(np.nan))[cells.codes])


class InstanceModel(QAbstractTableModel):
    """The table view's model, with a row for each instance shown.

    ``rows`` are the positions in the dataset of the instances shown, in their order.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self.rows: Array = np.zeros(0, np.int64)
        self.fields: list[Field] = []
        self.tinted = True
        self.sample: Array | None = None
        """The raw values of some instances from all over the dataset."""
        self._pages: Recent[Array | BagstudioError] = Recent(16)
        self._loader = Loader(self, limit=4)
        self._loader.done.connect(self._receive)

    def show_rows(self, dataset: Dataset | None, rows: Array, fields: list[Field]) -> bool:
        """Say whether the rows or columns are others, and not only their cells."""
        titles = [field.title for field in fields]
        if rows is self.rows and titles == [field.title for field in self.fields]:
            self.dataset, self.fields = dataset, fields
            self._changed(0, len(rows) - 1)
            return False
        self.beginResetModel()
        self.dataset, self.rows, self.fields = dataset, rows, fields
        self._loader.reset()
        self._pages.clear()
        self.endResetModel()
        return True

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = QModelIndex()) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.fields):
            return None
        field = self.fields[section]
        if role == Role.ToolTipRole:
            return tooltip(field.tip or field.title)
        return folded(field.title) if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (_DISPLAY, Role.ToolTipRole):
            return None
        text = self.text(self.fields[index.column()], index.row())
        return text if role == _DISPLAY else tooltip(text[:_TIP_CHARACTERS])

    def examples(self, field: Field) -> list[str]:
        """Some of a column's texts, to size it by. Of a feature: those that have been read."""
        assert self.dataset is not None
        if field.feature is not None:
            column = self.dataset.columns[field.feature]
            if column.kind != "number":
                return list(column.values[:_PAGE])
            values = () if self.sample is None else self.sample[:, field.feature]
            return sorted((cell_text(column, value) for value in values), key=len)[-2:]
        if isinstance(field.cells, Texts):
            return list(field.cells.values[:_PAGE])
        if field.cells is None:
            return [str(self.dataset.rows.max() + 1)]
        if field.words is not None:
            return ["-0.000000"]
        decimals = ".00" * (field.cells.dtype.kind == "f")
        return ["-0.00" if field.colours else f"{np.nanmax(field.cells):.0f}0{decimals}"]

    def text(self, field: Field, place: int) -> str:
        assert self.dataset is not None
        row, cells = int(self.rows[place]), field.cells
        if field.feature is not None:
            column = self.dataset.columns[field.feature]
            return cell_text(column, self._feature(place, field.feature))
        if cells is None:
            return self.dataset.instance_name(row)
        if isinstance(cells, Texts):
            return cells.at(row)
        if np.isnan(cells[row]):
            return ""
        if field.words is not None:
            return field.words(float(cells[row]))
        return f"{cells[row]:.2f}" if field.colours else number_text(cells[row])

    def tint(self, field: Field, place: int) -> QColor | None:
        cells = field.cells
        if not field.colours or cells is None or not self.tinted:
            return None
        row = self.rows[place]
        if isinstance(cells, Texts):
            code, strength = cells.codes[row], 0.5 * (cells.codes[row] >= 0)
        else:
            levels = cells if field.levels is None else field.levels
            code, strength = 0, float(np.nan_to_num(levels[row]))
        if not field.colours[code]:
            return None
        colour = QColor(field.colours[code])
        # Stronger than this, and the text could not be read on every class's colour.
        colour.setAlphaF(strength * (0.55 if theme.current().dark else 0.7))
        return colour

    def _feature(self, place: int, feature: int) -> Any:
        assert self.dataset is not None
        number, within = divmod(place, _PAGE)
        page = self._pages.get(number)
        if page is None:
            rows = self.rows[number * _PAGE :][:_PAGE]
            read = partial(self.dataset.bags.values.__getitem__, rows)
            self._loader.ask(number, read)
        return page[within, feature] if isinstance(page, np.ndarray) else np.nan

    def _receive(self, number: int, page: Array | BagstudioError) -> None:
        self._pages.put(number, page)
        self._changed(number * _PAGE, min((number + 1) * _PAGE, len(self.rows)) - 1)

    def _changed(self, first: int, last: int) -> None:
        if first <= last and self.fields:
            self.dataChanged.emit(self.index(first, 0), self.index(last, len(self.fields) - 1))
