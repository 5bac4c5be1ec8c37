"""The open project as the window edits it: its data, classes and settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, QTimer, Signal

from bagstudio.core.arrays import Array
from bagstudio.core.dataset import Dataset
from bagstudio.core.errors import BagstudioError
from bagstudio.core.estimates import Quantity
from bagstudio.core.progress import Cancelled
from bagstudio.core.settings import Settings
from bagstudio.core.taxonomy import ASSUMPTIONS
from bagstudio.gui.option_names import in_window
from bagstudio.gui.state.selection import NOTHING, Selection
from bagstudio.gui.workers.io_thread import IoThread, wait_for
from bagstudio.gui.workers.lanes import Jobs, WorkerFactory
from bagstudio.learn.advice import resolve
from bagstudio.media.lookup import is_encoded, medium_of
from bagstudio.project import Change, Project, edits
from bagstudio.project.edits.kinds import counts_rows, quantity_of
from bagstudio.workflow.live.stamp import Stamp
from bagstudio.workflow.live.tasks import ProjectSource

# Looks and settings are written once they have stood still this long; edits are written at once.
STORE_MS = 500


class Document(Selection):
    """The part of a ``Session`` that knows nothing of models.

    The state is consistent before any signal fires. ``dataset_changed`` means other bags or
    instances, and every other signal follows it. ``stamp`` identifies the labels and settings.
    ``quantity`` is None under classes; it and ``grades`` go with ``classes_changed``.
    """

    project_changed = Signal()
    dataset_changed = Signal()
    labels_changed = Signal()
    classes_changed = Signal()
    active_class_changed = Signal()
    encoded_changed = Signal()
    settings_changed = Signal()
    scenario_changed = Signal()
    failed = Signal(str)
    notice = Signal(str)

    def __init__(self, parent: QObject | None, make_worker: WorkerFactory) -> None:
        super().__init__(parent)
        self.project: Project | None = None
        self.structure = self.revision = -1
        self.classes: tuple[str, ...] = ()
        self.quantity: Quantity | None = None
        self.grades: tuple[str, ...] = ()
        self.colours: dict[str, str] = {}
        self.background: str | None = None
        self.active_class: str | None = None
        self.painting = False
        self.settings = Settings()
        self.stamp = Stamp()
        self.labelled: Array = np.empty(0, bool)
        self.encoded: Array = np.empty(0, bool)
        self._unstored: dict[str, Callable[[], object]] = {}
        self._store_timer = QTimer(self, singleShot=True, interval=STORE_MS)
        self._store_timer.timeout.connect(self.store_now)
        self.jobs = Jobs(self, make_worker)
        self.jobs.failed.connect(self.failed)
        self.run = self.jobs.run
        self.io_thread = IoThread(self)
        self.io_thread.failed.connect(self.notice)
        self.current_bag_changed.connect(self._remember_bag)

    def apply(self, edit: edits.Edit) -> bool:
        """Make an edit, which is stored at once. If it fails, the user is told why."""
        if self.project is None:
            return False
        return self._change(partial(self.project.apply, edit, self.structure), edit)

    def undo(self) -> None:
        if self.project and (title := self.project.undo_title):
            self._change(self.project.undo, "undo", f"Undone: {title}")

    def redo(self) -> None:
        if self.project and (title := self.project.redo_title):
            self._change(self.project.redo, "redo", f"Redone: {title}")

    def label_bags(self, label: Any, bags: ArrayLike | None = None) -> bool:
        """Give the bags, by default the selected ones, a class, proportions, a set, or None."""
        chosen = self.selected_bags if bags is None else np.asarray(bags)
        return len(chosen) > 0 and self.apply(edits.LabelBags(chosen, label))

    def source(self) -> ProjectSource:
        """What a worker needs to read the data as it is here."""
        assert self.project is not None
        return ProjectSource(self.project.path, self.structure, self.encoded)

    def bags_in_view(self) -> Array:
        """The bag on screen and the next two, which are predicted first."""
        return np.unique(np.r_[self.current_bag, self.upcoming(2)])

    def set_active_class(self, name: str | None) -> None:
        if name != self.active_class:
            self.active_class = name
            self.active_class_changed.emit()

    def set_settings(self, settings: Settings) -> None:
        if self.project is not None and settings != self.settings:
            self.settings = settings
            self._store("settings", partial(self.project.set_settings, settings))
            scenario, restamped = self.stamp.settings.scenario, self._restamp()
            if scenario != self.stamp.settings.scenario:
                self.scenario_changed.emit()
            self.settings_changed.emit()
            if restamped:
                self._outdate(rebuilt=False)

    def resolved_settings(self) -> Settings:
        """The settings, with what they leave open taken from the labels."""
        return self.stamp.settings

    @property
    def classless(self) -> bool:
        """Whether the labels are amounts and name no class, as a count of rows does."""
        if self.quantity == "count" and self.dataset is not None:
            return not counts_rows(self.dataset)
        return self.quantity is not None

    @property
    def lacks_background(self) -> bool:
        """Whether the assumption needs a background that is not settled. Sets bring their own."""
        data, assumption = self.dataset, self.stamp.settings.assumption
        if data is None or assumption is None or self.background or self.classless:
            return False
        # One class is enough only where it is the background of whole photos.
        if len(self.classes) < 2 and not (
            medium_of(data).tile_features and data.labels.tagged.any()
        ):
            return False
        return ASSUMPTIONS[assumption].needs_background and not data.labels.multilabel.any()

    def remember(self, key: str, value: Any) -> None:
        """Keep a plain value with the project, for ``project.view(key)`` to give next time."""
        if self.project is not None:
            self._store(f"view {key}", partial(self.project.set_view, key, value))

    def store_now(self) -> None:
        self._store_timer.stop()
        while self._unstored:
            self.io_thread.run(self._unstored.popitem()[1])

    def _close(self) -> None:
        self.jobs.cancel_all()
        self.store_now()
        self.io_thread.finish()
        if self.project is not None:
            self.project.close()

    def _show(self, project: Project | None) -> None:
        self.project, self.dataset = project, None
        self.settings = project.settings if project else Settings()
        self._refresh(opened=True)

    def _remember_bag(self) -> None:
        self.remember("bag", self.current_bag)

    def _store(self, key: str, write: Callable[[], object]) -> None:
        self._unstored[key] = write
        self._store_timer.start()

    def _change(self, make: Callable[[], Change | None], edit: Any, note: str = "") -> bool:
        assert self.project is not None
        try:
            change = wait_for("Saving", make) if self.project.takes_long(edit) else make()
        except Cancelled:
            return False
        except BagstudioError as error:
            self.failed.emit(in_window(error.message))
            return False
        self._refresh()
        if said := in_window(note, *(change.notes if change else ())):
            self.notice.emit(said)
        return True

    def _refresh(self, opened: bool = False) -> None:
        """Take over the project's state, then tell everyone what differs."""
        project, before = self.project, self.dataset
        looks, quantity = self._looks(), self.quantity
        rebuilt = opened or project is None or project.structure != self.structure
        self.dataset = project.dataset() if project and not project.is_empty else None
        if project is not None:
            self.structure, self.revision = project.structure, project.revision
        self.labelled = self.dataset.labels.labelled if self.dataset else np.empty(0, bool)
        self._read_classes()
        restamped = self._restamp()
        if rebuilt:
            self._start_over(before)
        if opened:
            self.project_changed.emit()
        if rebuilt:
            self.dataset_changed.emit()
        if rebuilt or looks != self._looks():
            self.classes_changed.emit()
            self.active_class_changed.emit()
        if quantity != self.quantity and not opened:
            self.scenario_changed.emit()
        self.labels_changed.emit()
        if rebuilt:
            for signal in (
                *(self.filter_changed, self.listing_changed, self.current_bag_changed),
                *(self.selection_changed, self.instances_changed, self.encoded_changed),
                self.settings_changed,
            ):
                signal.emit()
        if rebuilt or restamped:
            self._outdate(rebuilt)

    def _looks(self) -> tuple[object, ...]:
        classes = self.classes, self.colours, self.background, self.active_class
        return *classes, self.quantity, self.grades

    def _read_classes(self) -> None:
        self.quantity = quantity_of(self.dataset) if self.dataset else None
        self.grades = self.dataset.labels.grades if self.dataset else ()
        self.colours = dict(self.project.colours) if self.project else {}
        self.background = self.dataset.background if self.dataset else None
        self.classes = tuple(self.colours)
        if self.active_class not in self.classes:
            others = (name for name in self.classes if name != self.background)
            self.active_class = next(others, self.background)

    def _restamp(self) -> bool:
        data, before, resolved = self.dataset, self.stamp, self.settings
        if data is not None:
            try:
                resolved = resolve(self.settings, data.labels, data.bags, data.background)
            except BagstudioError:
                # Someone else's project may name a method that this version lacks.
                self.settings = Settings()
                resolved = resolve(self.settings, data.labels, data.bags, data.background)
        self.stamp = Stamp(self.revision, resolved)
        return self.stamp != before

    def _start_over(self, before: Dataset | None) -> None:
        """Drop whatever refers to bags by position. Stay with the bag on screen, or its heir."""
        names = self.dataset.bag_names if self.dataset else ()
        bag = self.project.view("bag", 0) if self.project and not before else self.current_bag
        if before and before.bag_names[bag] in names:
            bag = names.index(before.bag_names[bag])
        elif before and self.dataset:
            same = np.flatnonzero(self.dataset.rows == before.rows[before.bags.offsets[bag]])
            bag = int(self.dataset.bags.bag_of[same[0]]) if len(same) else bag
        self.current_bag = min(max(bag, 0) if isinstance(bag, int) else 0, len(names) - 1)
        self.listed_bags = np.arange(len(names))
        self.selected_bags = self.listed_bags[self.current_bag :][:1]
        self.selected_instances, self.bag_filter = NOTHING, None
        self.encoded = np.full(len(names), not (self.dataset and is_encoded(self.dataset)))

    def _outdate(self, rebuilt: bool) -> None:
        """Called last of all when the stamp has changed, or if ``rebuilt`` the bags."""
