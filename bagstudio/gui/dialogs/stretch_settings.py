"""The settings of recordings and documents: their instances, the encoder and the least size."""

import math
from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from bagstudio.core.data_options import DataOptions
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError, InputError
from bagstudio.core.messages import Option
from bagstudio.core.words import quoted
from bagstudio.gui.dialogs.recipe_dialog import RecipeDialog, download_words
from bagstudio.gui.option_names import IN_SETTINGS, INSPECTION_TITLES, STRETCH_TITLES, in_window
from bagstudio.gui.views.loader import Loader
from bagstudio.gui.widgets.basic import combo, named
from bagstudio.gui.widgets.layouts import STRETCH, USUAL, vbox
from bagstudio.gui.widgets.text import enable, label
from bagstudio.media.lookup import medium_of
from bagstudio.media.stretches.medium import Stretches
from bagstudio.media.stretches.units import PLAIN

_HINTS = {
    "window": "About as long as the shortest thing to find. Empty, it follows from the data.",
    "passages": "What is rated, and what a finding is made of.",
    "max_frequency": "In Hz. Higher sound is ignored. Empty, it follows from the files.",
    "encoder": "The basic one needs no download, but finds less.",
    "min_size": "Shorter findings are dropped, and decide no verdict.",
}
_NUMBER = "Give {} as a number above 0."
# The instances of so many sources are counted, to tell how many all of them have.
_COUNTED = 20


class StretchSettingsDialog(RecipeDialog):
    """A field for each option that the medium has, and what follows from their values."""

    def __init__(self, dataset: Dataset, parent: QWidget | None = None) -> None:
        super().__init__(dataset, parent)
        medium = medium_of(dataset)
        assert isinstance(medium, Stretches)
        self._medium, given = medium, dataset.recipe.given()
        self.fields = {
            "min_size": QLineEdit(
                given.get("min_size", ""), placeholderText=f"None, or {medium.unit.examples}"
            )
        }
        for name, unit in (("window", medium.unit.symbol), ("max_frequency", "")):
            if name in given:
                text = f"{given[name]:.12g} {unit}".strip()
                self.fields[name] = QLineEdit(text, placeholderText="automatic")
        self.boxes = {name: combo(STRETCH_TITLES[name]) for name in medium.choices}
        for name, box in self.boxes.items():
            box.addItems(list(dict.fromkeys([*medium.choices[name], given[name]])))
            box.setCurrentText(given[name])
            box.currentIndexChanged.connect(self._check)
        self.cost = label("Checking…", "muted", wrap=True)
        self.cost.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        vbox(self._form(), self.cost, self.problem, STRETCH, self.buttons, on=self, margins=USUAL)
        self._loader = Loader(self, limit=1)
        self._loader.done.connect(self._show)
        for field in self.fields.values():
            field.textEdited.connect(self._check)
        self._check()

    def _form(self) -> QFormLayout:
        form, titles = QFormLayout(), STRETCH_TITLES | INSPECTION_TITLES
        form.setHorizontalSpacing(14)
        widgets: dict[str, QWidget] = {**self.fields, **self.boxes}
        for name in filter(widgets.__contains__, _HINTS):
            form.addRow(titles[name], named(widgets[name], titles[name]))
            hint = label(_HINTS[name], "muted")
            hint.setContentsMargins(0, 0, 0, 10)
            form.addRow("", hint)
        return form

    def _check(self) -> None:
        self.begin_check()
        enable(self.ok, "")
        typed = {name: field.text().strip() or None for name, field in self.fields.items()}
        typed |= {name: box.currentText() for name, box in self.boxes.items()}
        self._loader.reset()
        self._loader.ask(None, partial(_checked, self._medium, typed))

    def _show(self, _key: None, found: tuple[DataOptions, str] | BagstudioError) -> None:
        problem = in_window(found.message) if isinstance(found, BagstudioError) else ""
        problem = problem.replace(IN_SETTINGS, "")
        self.cost.setVisible(not problem)
        if not isinstance(found, BagstudioError):
            self.recipe = found[0]
            self.cost.setText(found[1])
        self.end_check(problem)


def _checked(medium: Stretches, typed: dict[str, str | None]) -> tuple[DataOptions, str]:
    """The recipe with what was typed, and in words what follows from it."""
    dataset, unit = medium.dataset, medium.unit
    changes: dict[str, object] = dict(typed)
    for name, kind in (("window", unit), ("max_frequency", PLAIN)):
        if text := typed.get(name):
            changes[name] = number = kind.parse(text)
            if not 0 < number < math.inf:
                raise InputError(f"{quoted(text)} cannot be read.", _NUMBER, Option(name))
    unit.parse_size(typed["min_size"] or 0)
    if typed.get("encoder") != dataset.recipe.given().get("encoder") and "encoder" in typed:
        changes["weights"] = None
    recipe = medium.completed(dataset.recipe.having(**changes), dataset.sources)
    if recipe.having(min_size=None) == dataset.recipe.having(min_size=None):
        return recipe, f"Now {medium.nouns.count_instances(dataset.bags.n_instances)} in all."
    some = dataset.sources[:: -(-len(dataset.sources) // _COUNTED)]
    scale = sum(one.width for one in dataset.sources) / sum(one.width for one in some)
    count = round(scale * sum(len(medium.boxes(one, recipe)) for one in some))
    medium.check_count(count)
    told = (
        f"About {count:,} instances. The {medium.inputs_noun} are encoded again; labels are kept."
    )
    if (download := medium.download_for(recipe)) is not None:
        told += f" {download_words(download, medium.inputs_noun)}"
    return recipe, told
