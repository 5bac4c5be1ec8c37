"""The controls around the preview: how the file is written, and what labels its bags."""

from dataclasses import fields

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from bagstudio.core.data_options import DataOptions
from bagstudio.core.media import MEDIA
from bagstudio.formats.preview import ImportPreview
from bagstudio.formats.spelling import NONE, named
from bagstudio.gui.dialogs.import_data.fields import (
    Choice,
    FileField,
    LengthField,
    NumberField,
    TextField,
)
from bagstudio.gui.widgets.layouts import form_on
from bagstudio.gui.widgets.text import label
from bagstudio.media.lookup import media
from bagstudio.media.stretches.units import PLAIN, SECONDS

_MOST_COLUMNS = 200
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
_HEADER_ROWS = {0: "None", **{row: f"Row {row}" for row in range(1, 51)}}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "windows-1252": "Western (Windows)",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "mac-roman": "Western (old Mac)",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
}


class LayoutBar(QWidget):
    """The controls that say how a file is written, such as its separator.

    Only the options that the file's format has.
    """

    chosen = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        choices = (
            Choice("sheet"),
            Choice("separator", _SEPARATORS),
            Choice("encoding", _ENCODINGS),
            Choice("decimal"),
            Choice("header_row", _HEADER_ROWS),
        )
        self.fields = {choice.option: choice for choice in choices}
        self._titles = {choice.option: label(choice.title, "muted") for choice in choices}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        for column, choice in enumerate(choices):
            grid.addWidget(self._titles[choice.option], 0, column)
            grid.addWidget(choice, 1, column)
            choice.chosen.connect(self.chosen)

    def show_state(self, options: DataOptions, preview: ImportPreview) -> None:
        for option, choice in self.fields.items():
            sheets = {name: name for name in preview.sheets} if option == "sheet" else None
            guess = getattr(preview.recipe, option)
            if option == "encoding" and guess is not None:
                guess = guess.lower().removesuffix("-sig")
            choice.show_value(getattr(options, option), guess, sheets)
            choice.setVisible(option in preview.layout_options)
            self._titles[option].setVisible(option in preview.layout_options)
        self.setVisible(bool(preview.layout_options))


class LabelsForm(QWidget):
    """With ``labels_only``, the labels file is the input itself."""

    chosen = Signal(str, object)

    def __init__(self, *, labels_only: bool) -> None:
        super().__init__()
        self._labels_only = labels_only
        self.medium = Choice("as_")
        self.medium.setToolTip("A table's rows are instances. A signal's are readings over time.")
        self.window_length = LengthField("window", "From the data")
        self.bag_length = LengthField("bag_length", "Not cut")
        self.bag_length.setToolTip("A long log is cut into bags of this length; 0 leaves it whole.")
        self.rate = NumberField("rate", "Unknown")
        self.events = FileField("events")
        self.events.setToolTip("A table with the bag, the start, the end and the class of each.")
        self.events_as = Choice("events_as")
        self.bag = Choice("bag")
        self.bag.setToolTip("The column that says which rows belong together, such as a molecule.")
        self.file = FileField("labels")
        self.column = Choice("label")
        self.kind = Choice("label_kind")
        self.grades = TextField("grades", "Lowest first, with commas")
        self.total = Choice("total")
        self.cutoff = NumberField("cutoff", "For a numeric label")
        self.cutoff.setToolTip("Labels from this number up are 'high', and the others 'low'.")
        self.background = Choice("background")
        self.background.setToolTip("The class that the other classes are found in, such as 'good'.")
        self.group = Choice("group")
        self.group.setToolTip("Bags that share this column are never split in a held-out score.")
        self.links = FileField("links")
        self.images = FileField("image_folder", folder=True)
        self.masks = FileField("masks", folder=True)
        self.shapes = FileField("shapes", folder=True)
        self.shapes.setToolTip("A folder of LabelMe, GeoJSON, Pascal VOC, COCO or YOLO files.")
        self.shapes_as = Choice("shapes_as")
        self._form = form_on(self)
        fields = (
            self.file,
            self.column,
            self.kind,
            self.grades,
            self.total,
            self.cutoff,
            self.background,
            self.group,
        )
        extras = (self.links, self.images, self.masks, self.shapes, self.shapes_as)
        cutting = (self.medium, self.bag, self.bag_length, self.window_length, self.rate)
        for field in (*cutting, *fields, *extras, self.events, self.events_as):
            self._form.addRow(field.title, field)
            field.chosen.connect(self.chosen)

    def show_state(self, options: DataOptions, preview: ImportPreview) -> None:
        recipe, counts = preview.recipe, preview.counts
        known = {field.name for field in fields(MEDIA[preview.medium].options_class)}
        # Each image's folder serves as a column.
        columns = (*preview.labels_columns, *(name for name in preview.cells if name == "folder"))
        listed = {name: name for name in columns}
        used = ", ".join(preview.labels.label) if preview.labels else None
        self.file.show_value(options.labels, recipe.labels)
        offered = {name: name for name in list(preview.roles)[:_MOST_COLUMNS]}
        alone = {NONE: "By no column"} if "bag_length" in known else {}
        bag = ", ".join(options.bag) or None
        self.bag.show_value(bag, _playing(preview, "bag"), alone | offered)
        self._form.setRowVisible(self.bag, bool(offered))
        if listed or not offered:
            self.column.show_value(options.label, used or None, listed)
        else:
            # A label usually stands first or last.
            offered |= {name: name for name in list(preview.roles)[-_MOST_COLUMNS:]}
            self.column.show_value(
                options.label, _playing(preview, "label"), {NONE: "None"} | offered
            )
        self.kind.show_value(options.label_kind, counts and counts.label_kind)
        kind = options.label_kind or (counts and counts.label_kind)
        graded = kind == "grade" or options.grades is not None
        self.grades.show_value(options.grades, ", ".join(counts.classes) if counts else "")
        self._form.setRowVisible(self.grades, graded)
        self._form.setRowVisible(self.cutoff, not graded)
        classless = graded or bool(counts and counts.span and not counts.classes)
        self._form.setRowVisible(self.background, not classless)
        self.total.show_value(options.total, None, listed)
        self._form.setRowVisible(self.total, len(listed) > 2)
        self.cutoff.show_value(options.cutoff)
        classes = {name: name for name in (counts.classes if counts else ())}
        self.background.show_value(options.background, counts and counts.background, classes)
        own = [
            name for name, role in preview.roles.items() if role in ("group", "ignore", "category")
        ]
        groups = listed | {name: name for name in own[:_MOST_COLUMNS]}
        self.group.show_value(
            options.group, (counts.group_source or "none") if counts else None, groups
        )
        self.links.show_value(options.links, None)
        self.images.show_value(options.image_folder, None)
        asked, found = options.given(), recipe.given()
        for name, row in (("masks", self.masks), ("shapes", self.shapes)):
            row.show_value(asked.get(name), found.get(name))
            self._form.setRowVisible(row, name in known)
        self.shapes_as.show_value(asked.get("shapes_as"), found.get("shapes_as", "labels"))
        self._form.setRowVisible(self.shapes_as, named(found.get("shapes")) is not None)
        self._show_medium(options, preview, known)
        roles = set(preview.roles.values())
        self._form.setRowVisible(self.file, not self._labels_only)
        self._form.setRowVisible(self.column, bool(listed or offered))
        self._form.setRowVisible(self.links, "id" in roles or options.links is not None)
        placed = counts is not None and counts.lacks_images and not self._labels_only
        self._form.setRowVisible(self.images, placed or options.image_folder is not None)

    def _show_medium(self, options: DataOptions, preview: ImportPreview, known: set[str]) -> None:
        """The choice of medium, and the options that say how tables become its bags."""
        asked, found = options.given(), preview.recipe.given()
        self.medium.show_value(options.as_, preview.medium)
        self._form.setRowVisible(self.medium, preview.is_tabular)
        unit = SECONDS if preview.has_clock else PLAIN
        for length in (self.bag_length, self.window_length):
            length.show_length(asked.get(length.option), found.get(length.option), unit)
        self.rate.show_value(asked.get("rate"))
        for row in (self.bag_length, self.window_length, self.rate):
            needed = row is not self.rate or not named(preview.recipe.order)
            self._form.setRowVisible(row, needed and row.option in known and bool(preview.roles))
        self.events.show_value(options.events, found.get("events"))
        self._form.setRowVisible(self.events, media()[preview.medium].has_axis)
        self.events_as.show_value(options.events_as, found.get("events_as"))
        self._form.setRowVisible(self.events_as, named(found.get("events")) is not None)


def _playing(preview: ImportPreview, role: str) -> str:
    """The columns in a role, which are known even where a problem left the recipe unfinished."""
    return ", ".join(name for name, played in preview.roles.items() if played == role) or NONE
