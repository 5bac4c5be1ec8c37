"""Every command of the window: its place in the menus, its keys, and why it may be disabled."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import (
    QCheckBox,
    QMainWindow,
    QMenu,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QWidget,
)

from bagstudio.gui import user_folder
from bagstudio.gui.actions.apply import ApplyActions
from bagstudio.gui.actions.help import show_about, show_manual, show_shortcuts
from bagstudio.gui.actions.open import OpenActions
from bagstudio.gui.actions.save import SaveActions
from bagstudio.gui.actions.workbench import WorkbenchActions
from bagstudio.gui.option_names import IMPORT_LABELS
from bagstudio.gui.review.actions import ReviewActions
from bagstudio.gui.widgets import theme
from bagstudio.gui.widgets.basic import named
from bagstudio.gui.widgets.icons import give_icon
from bagstudio.gui.widgets.text import caption, enable, tooltip
from bagstudio.media.lookup import medium_of
from bagstudio.project.edits.columns import roles_of

Key = QKeySequence.StandardKey
WhyNot = Callable[[], str]
_CLEAR_PAINTING = "Clear the painting on this image"


class Commands(QObject):
    """The window's menus, with an action for each command.

    ``actions`` holds each command under its text, without "&" and "…".
    """

    def __init__(
        self,
        window: QMainWindow,
        open_actions: OpenActions,
        apply_actions: ApplyActions,
        save_actions: SaveActions,
        workbench_actions: WorkbenchActions,
        review_actions: ReviewActions,
        cancel_job: Callable[[], object],
    ) -> None:
        super().__init__(window)
        self.window = window
        self.session = session = open_actions.session
        self.open_actions, self.save_actions = open_actions, save_actions
        self.apply_actions = apply_actions
        self.label_actions = workbench_actions.label_actions
        self.workbench_actions, self.review_actions = workbench_actions, review_actions
        self.actions: dict[str, QAction] = {}
        self._rules: list[tuple[QAction, WhyNot, str]] = []
        self._file_menu()
        self._edit_menu()
        self._bags_menu()
        self._model_menu(cancel_job)
        self._view_menu()
        self._help_menu()
        self.toolbar = self._toolbar()
        for signal in (
            *(session.labels_changed, session.selection_changed, session.instances_changed),
            session.prediction_changed,
            *(session.model_changed, session.evaluation_changed, session.training.changed),
        ):
            signal.connect(self._update)
        self._update()

    def _menu(self, title: str, parent: QMenu | None = None) -> QMenu:
        menu = QMenu(title, self.window, toolTipsVisible=True)
        (parent or self.window.menuBar()).addMenu(menu)
        return menu

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: str | Key = "",
        why_not: WhyNot | None = None,
        tip: str = "",
        *,
        always: bool = False,
    ) -> QAction:
        """Unless it is ``always`` there, a command needs data, and then asks ``why_not``."""
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: act())
        self.actions[text.replace("&", "").rstrip("…")] = action
        if tip and keys:
            tip += f" ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        action.setToolTip(tooltip(tip))
        if not always:
            self._rules.append((action, why_not or str, tip))
        return action

    def _file_menu(self) -> None:
        window, open_actions, save_actions = self.window, self.open_actions, self.save_actions
        menu = self._menu("&File")
        add = partial(self._add, menu)
        add("Open a &folder…", open_actions.pick_folder, "Ctrl+Shift+O", always=True)
        add("&Open a file or project…", open_actions.pick_file, Key.Open, always=True)
        self._recent = self._menu("Open &recent", menu)
        self._recent.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        add("&Add data…", open_actions.pick_more, tip="Add more files or rows to this project")
        add(f"&{IMPORT_LABELS}", open_actions.pick_labels, "Ctrl+I")
        tip = "Import a folder of LabelMe, QuPath, Pascal VOC, COCO or YOLO files as labels"
        add("Import s&hapes…", open_actions.pick_shapes, "", self._no_settings, tip)
        add("Export &labels…", save_actions.pick_labels_place)
        tip = "Export the model, predictions and overlays"
        add("&Export…", save_actions.export, "Ctrl+E", self._no_model, tip)
        menu.addSeparator()
        add("&Save", save_actions.save, Key.Save)
        add("Save as…", save_actions.pick_place, "Ctrl+Shift+S")
        tip = "Make a portable copy with its files"
        add("&Pack project…", save_actions.pick_pack_place, tip=tip)
        add("&Close project", partial(self.session.open, None), "Ctrl+W")
        menu.addSeparator()
        add("&Quit", window.close, "Ctrl+Q", always=True).setMenuRole(QAction.MenuRole.QuitRole)

    def _edit_menu(self) -> None:
        session, menu = self.session, self._menu("&Edit")
        add = partial(self._add, menu)
        add("Undo", session.undo, Key.Undo, partial(self._no_step, "Undo"), "Undo")
        redo = add("Redo", session.redo, "Ctrl+Shift+Z", partial(self._no_step, "Redo"), "Redo")
        redo.setShortcuts([redo.shortcut(), QKeySequence("Ctrl+Y")])
        menu.addSeparator()
        add("Add a &class", self.workbench_actions.add_class, "Ctrl+K", self._no_classes)
        self._label_menu = self._menu("&Label as", menu)
        for number in range(1, 10):
            press = partial(self.workbench_actions.press_number, number)
            self._add(self._label_menu, f"Class {number}", press, str(number)).setAutoRepeat(False)
        add("Clear the label", self.workbench_actions.clear_label, "0")
        # Where the labels are amounts, these take the place of the classes' keys.
        self._digits = QActionGroup(self, exclusionPolicy=QActionGroup.ExclusionPolicy.None_)
        for number in range(10):
            digit = QAction(self._digits, shortcut=QKeySequence(str(number)), autoRepeat=False)
            digit.triggered.connect(partial(self.workbench_actions.press_number, number))
            self.window.addAction(digit)
        clear_painting = self.label_actions.clear_painting
        add(_CLEAR_PAINTING, clear_painting, "", self._no_picture)
        menu.addSeparator()
        add("Select &all listed bags", self.label_actions.select_all, Key.SelectAll)
        add("&Find a bag", self.workbench_actions.find_bag, Key.Find)

    def _bags_menu(self) -> None:
        label_actions, suggest_actions = self.label_actions, self.workbench_actions.suggest_actions
        menu = self._menu("&Bags")
        add = partial(self._add, menu)
        add("Previous in the list", partial(self.session.advance, -1), "PgUp")
        add("Next in the list", self.session.advance, "PgDown")
        tip = "Go to what is most useful to label"
        add("&Next to label", suggest_actions.next, "N", suggest_actions.why_no_next, tip)
        tip = "List the labels that the held-out predictions disagree with"
        add("Re&view labels", suggest_actions.review, "Ctrl+R", suggest_actions.why_no_review, tip)
        menu.addSeparator()
        tip = "Form bags from columns, folders, names, windows or clusters"
        add("Make &bags…", label_actions.make_bags, "Ctrl+B", tip=tip)
        tip = "Say which bags must never be split between training and testing"
        add("&Keep together…", label_actions.keep_together, tip=tip)
        tip = "Choose which columns are features, and which are ignored or keep bags together"
        add("&Column roles…", label_actions.change_roles, "", self._no_columns, tip)
        tip = "Choose how the instances are cut, and the encoder"
        add("&Image settings…", label_actions.change_settings, "", self._no_settings, tip)
        tip = "Set the scale, the search region and the least size of a finding"
        add("Scale and re&gion…", self.workbench_actions.inspect, "", self._no_images, tip)
        menu.addSeparator()
        tip = "Split off the selected instances, or split the bags"
        self.on_bags = [
            add("&Rename the bag…", label_actions.rename, "F2"),
            add("&Merge bags", label_actions.merge, "Ctrl+M", self._too_few),
            add("&Split", label_actions.split, tip=tip),
            add("Remove bags", label_actions.remove, "Ctrl+Del"),
        ]

    def _model_menu(self, cancel_job: Callable[[], object]) -> None:
        training, menu = self.session.training, self._menu("&Model")
        add = partial(self._add, menu)
        tip = "Train on the labels, then score on held-out bags"
        add("&Train", self.label_actions.train, "Ctrl+T", training.why_not, tip)
        tip = "Retrain after every change"
        add("&Live", lambda: training.set_live(not training.live), "L", tip=tip).setCheckable(True)
        add("Cancel", cancel_job, "Ctrl+.", always=True)
        menu.addSeparator()
        add("&Apply this model to other data…", self.apply_actions.pick_target, "", self._no_model)
        add("Apply a &saved model…", self.open_actions.pick_model, always=True)
        review, tip = self.review_actions, "Train again with the reviewed bags, and compare"
        add("T&each the model…", review.teach, "", review.why_no_lesson, tip)
        add("&Kept models…", review.show_models, tip="The models that were exported or applied")
        tip = "Judge each new file in a folder as it arrives"
        add("&Watch a folder…", self._watch, tip=tip, always=True)
        menu.addSeparator()
        tip = "Copy the command line that trains this model"
        add("&Copy as command", self.save_actions.copy_command, "Ctrl+Shift+C", tip=tip)

    def _watch(self) -> None:
        from bagstudio.gui.watch.window import show_watch_window

        show_watch_window(self.window, self.session)

    def _view_menu(self) -> None:
        menu, group = self._menu("&View"), QActionGroup(self)
        texts = ("Follow the &system", "&Light", "&Dark")
        for scheme, text in zip(theme.SCHEMES, texts, strict=True):
            action = self._add(menu, text, partial(set_scheme, scheme), always=True)
            action.setCheckable(True)
            action.setChecked(scheme == theme.watcher().scheme)
            group.addAction(action)
        menu.addSeparator()
        self._add(menu, "&Reset the layout", self.workbench_actions.reset_layout)

    def _help_menu(self) -> None:
        window, add = self.window, partial(self._add, self._menu("&Help"), always=True)
        add("&Manual", partial(show_manual, window, "index.md"), "F1")
        add("&Tutorial", partial(show_manual, window, "tutorial.md"))
        add("&Shortcuts", partial(show_shortcuts, window), "Ctrl+/")
        add("&About", partial(show_about, window)).setMenuRole(QAction.MenuRole.AboutRole)

    def _toolbar(self) -> QToolBar:
        bar = QToolBar("Commands", movable=False, iconSize=QSize(18, 18))
        bar.setObjectName("main")
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        self.buttons: dict[str, QToolButton] = {}
        self._slots: dict[str, QAction] = {}

        def put(text: str, icon: str, name: str | None = None) -> QToolButton:
            made = self.buttons[text] = QToolButton()
            made.setText(text)
            made.setAccessibleName(text)
            made.setToolButtonStyle(bar.toolButtonStyle())
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            made.setIconSize(bar.iconSize())
            give_icon(made, icon)
            if name is not None:
                self._mirrors.append((made, self.actions[name]))
                made.clicked.connect(self.actions[name].trigger)
            self._slots[text] = bar.addWidget(made)
            return made

        self._mirrors: list[tuple[QWidget, QAction]] = []
        bar.addWidget(QWidget(minimumWidth=4))
        put("Add data", "add", "Add data")
        put("Make bags", "bags", "Make bags")
        put("Image settings", "image", "Image settings")
        put("Scale and region", "ruler", "Scale and region")
        bar.addSeparator()
        put("Train", "train", "Train")
        self.live = QCheckBox("Live")
        self.live.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.live.clicked.connect(self.actions["Live"].trigger)
        self._mirrors.append((self.live, self.actions["Live"]))
        bar.addWidget(QWidget(minimumWidth=8))
        bar.addWidget(self.live)
        bar.addSeparator()
        put("Next", "next", "Next to label")
        put("Review", "review", "Review labels")
        bar.addSeparator()
        applying = put("Apply a model", "apply")
        applying.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(applying, toolTipsVisible=True)
        menu.addActions([action for name, action in self.actions.items() if "Apply" in name])
        applying.setMenu(menu)
        put("Export", "export", "Export")
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(gap)
        for name, icon in (("Undo", "undo"), ("Redo", "redo"), ("Manual", "help")):
            put(name, icon, name).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        return bar

    def _update(self) -> None:
        session, amounts = self.session, self.session.quantity is not None
        for action, why_not, tip in self._rules:
            # Undo must stay within reach after the last bag is removed.
            undoing = session.project is not None and action is self.actions["Undo"]
            closed = session.dataset is None and not undoing
            enable(action, "Open some data first." if closed else why_not(), tip)
        for name in ("Undo", "Redo"):
            self.actions[name].setText(caption(f"{name}: {self._step(name)}".removesuffix(": ")))
        for number, action in enumerate(self._label_menu.actions()):
            names = session.classes[number : number + 1]
            action.setText(caption(names[0]) if names else f"Class {number + 1}")
            action.setVisible((bool(names) or number < 2) and not amounts)
        self._suit_medium()
        self._label_menu.menuAction().setVisible(not amounts)
        self._digits.setEnabled(amounts)
        self.actions["Clear the label"].setShortcut(QKeySequence("Del" if amounts else "0"))
        self.actions["Live"].setChecked(session.training.live)
        self.live.setChecked(session.training.live)
        for widget, action in self._mirrors:
            widget.setEnabled(action.isEnabled())
            widget.setToolTip(action.toolTip())

    def _suit_medium(self) -> None:
        """Recordings and documents have no use for the commands of pictures and of columns."""
        medium = self.session.medium
        usual = medium.has_pictures or not medium.has_places
        for name in ("Import shapes", "Scale and region", "Column roles"):
            self.actions[name].setVisible(usual)
        self._slots["Scale and region"].setVisible(usual)
        self.actions["Image settings"].setText(f"&{medium.settings_title}…")
        if (settings := self.buttons["Image settings"]).text() != medium.settings_title:
            named(settings, medium.settings_title).setText(medium.settings_title)
            give_icon(settings, medium.settings_icon)
        place = "image" if usual else medium.usual_nouns.bag
        self.actions[_CLEAR_PAINTING].setText(_CLEAR_PAINTING.replace("image", place))

    def _step(self, name: str) -> str:
        project = self.session.project
        return (project and (project.undo_title if name == "Undo" else project.redo_title)) or ""

    def _no_step(self, name: str) -> str:
        return "" if self._step(name) else f"There is nothing to {name.lower()}."

    def _no_settings(self) -> str:
        data = self.session.dataset
        settable = data and medium_of(data).settings_dialog
        return "" if settable else "This project's features come from a table."

    def _no_classes(self) -> str:
        kind = self.session.quantity
        return f"This project's labels are {kind}s, not classes." if kind else ""

    def _no_columns(self) -> str:
        data = self.session.dataset
        return "" if data and roles_of(data) else "This project has no table's columns."

    def _no_images(self) -> str:
        data = self.session.dataset
        return "" if data and data.sources else "This project holds no images."

    def _no_picture(self) -> str:
        data, bag = self.session.dataset, self.session.current_bag
        one = data is not None and bag >= 0 and medium_of(data).canvas(bag) is not None
        return "" if one else "Go to a bag that lies on one file."

    def _too_few(self) -> str:
        return "Select two or more bags first." * (len(self.session.selected_bags) < 2)

    def _no_model(self) -> str:
        return "Train a model first." * (self.session.results.shown is None)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in user_folder.recent_projects():
            action = self._recent.addAction(caption(path.stem))
            action.setToolTip(tooltip(str(path)))
            action.triggered.connect(partial(self.open_actions.open, path))
        if self._recent.isEmpty():
            self._recent.addAction("No projects yet").setEnabled(False)


def set_scheme(scheme: str) -> None:
    """Switch to the light or dark look, or the system's, and remember the choice."""
    user_folder.preferences().setValue("scheme", scheme)
    theme.apply(theme.application(), scheme)
