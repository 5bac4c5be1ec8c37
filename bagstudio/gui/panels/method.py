"""The method, and a form made from the parameters that it declares."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QWidget

from bagstudio.core.errors import InputError
from bagstudio.gui.state.session import Session
from bagstudio.gui.widgets.basic import button, combo
from bagstudio.gui.widgets.layouts import clear, hbox, vbox
from bagstudio.gui.widgets.text import label, show_text, tooltip
from bagstudio.learn.params import Param
from bagstudio.learn.registry import learner_class, list_methods, number_methods

SEED = "seed"
_SEED = Param(0, "Training with the same seed gives the same model.", 0, 999_999)


class MethodPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.method = combo("Method")
        self.unfold = button("Parameters", "flat", tip="Show the method's parameters")
        self.unfold.setCheckable(True)
        self.summary = label(role="muted", wrap=True)
        self.trained = label(wrap=True)
        self.error = label(role="error", wrap=True)
        self.editors: dict[str, QWidget] = {}
        self._form = QWidget(visible=False)
        self._grid = QGridLayout(self._form)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setColumnStretch(1, 1)
        self._declared: dict[str, Param] = {}
        self._offered: object = None
        top = hbox((self.method, 1), self.unfold)
        vbox(top, self.summary, self._form, self.error, self.trained, on=self)

        self.unfold.toggled.connect(self._form.setVisible)
        self.method.activated.connect(self._choose)
        session.labels_changed.connect(self._show)
        session.settings_changed.connect(self._show)
        session.model_changed.connect(self._show_trained)
        self._show()
        self._show_trained()

    def _show(self) -> None:
        if self.session.dataset is None:
            return
        settings = self.session.resolved_settings()
        kind = learner_class(settings.method)
        offered = list_methods(settings.scenario, settings.assumption)
        if self.session.classless:
            offered = number_methods(settings.aggregate)
        if self._offered != offered:
            self._offered = offered
            self.method.clear()
            for row, info in enumerate(offered):
                self.method.addItem(info.name, info.id)
                told = tooltip(f"{info.id}: {info.summary}")
                self.method.setItemData(row, told, Qt.ItemDataRole.ToolTipRole)
            self.method.view().setMinimumWidth(self.method.view().sizeHintForColumn(0) + 30)
        self.method.setCurrentIndex(self.method.findData(settings.method))
        silent = " It gives no overlay." * (kind.info.instances == "nothing")
        # The methods' own summaries speak of classes.
        show_text(self.summary, "" if self.session.classless else kind.info.summary + silent)
        # The scenario's panel sets these, but for a combiner's own fraction.
        above = {"scenario", "assumption", "fraction"}
        if settings.params.get("combiner") == "fraction":
            above.remove("fraction")
        own = {k: v for k, v in kind.parameters().items() if k not in above}
        if own | {SEED: _SEED} != self._declared:
            self._build(own | {SEED: _SEED})
        self.error.hide()
        values = {**settings.params, SEED: settings.seed}
        for name, declared in self._declared.items():
            _display(self.editors[name], values.get(name, declared.default))

    def _show_trained(self) -> None:
        final = self.session.results.final
        self.trained.setVisible(final is not None)
        if final is not None:
            whose = "Applied" if final.applied else "Last trained"
            self.trained.setText(f"{whose}: {final.model.describe()}")

    def _build(self, declared: dict[str, Param]) -> None:
        clear(self._grid)
        self._declared, self.editors = declared, {}
        for row, (name, parameter) in enumerate(declared.items()):
            editor: QCheckBox | QComboBox | QLineEdit
            commit = partial(self._edit, name)
            if parameter.choices:
                editor = combo(name)
                unset = parameter.default is None and "auto" not in parameter.choices
                editor.addItems(["auto"] * unset + list(parameter.choices))
                editor.activated.connect(commit)
            elif parameter.kind is bool:
                editor = QCheckBox()
                editor.clicked.connect(commit)
            else:
                editor = QLineEdit(placeholderText=parameter.allowed)
                editor.editingFinished.connect(commit)
            title = label(name.replace("_", " "))
            editor.setAccessibleName(title.text())
            editor.setAccessibleDescription(parameter.help)
            editor.setToolTip(tooltip(parameter.allowed))
            self._grid.addWidget(title, 2 * row, 0)
            self._grid.addWidget(editor, 2 * row, 1)
            self._grid.addWidget(label(parameter.help, "muted", wrap=True), 2 * row + 1, 0, 1, 2)
            self.editors[name] = editor

    def _choose(self) -> None:
        session, method = self.session, self.method.currentData()
        if method != session.settings.method:
            # A method may serve other scenarios too, so the one on screen becomes the choice.
            keep_open = method == "auto" or session.classless
            base = session.settings if keep_open else session.resolved_settings()
            kept = base.params.keys() & learner_class(method).parameters().keys() & {"fraction"}
            params = {name: base.params[name] for name in kept if base.assumption == "fraction"}
            session.set_settings(replace(base, method=method, params=params))

    def _edit(self, name: str, *_: object) -> None:
        if name not in self._declared:
            return
        declared, settings, typed = self._declared[name], self.session.settings, self.editors[name]
        text = _typed(typed)
        try:
            value = declared.parse(name, text) if text else declared.default
        except InputError as error:
            show_text(self.error, str(error))
            return
        params = {key: given for key, given in settings.params.items() if key != name}
        if name == "combiner":
            params.pop("fraction", None)
        if name == SEED:
            settings = replace(settings, seed=value)
        elif value != declared.default:
            params[name] = value
        self.session.set_settings(replace(settings, params=params))
        self._show()


def _display(editor: QWidget, value: object) -> None:
    text = "auto" if value is None else str(value)
    if isinstance(editor, QCheckBox):
        editor.setChecked(bool(value))
    elif isinstance(editor, QComboBox):
        editor.setCurrentText(text)
    elif isinstance(editor, QLineEdit):
        editor.setText(text)


def _typed(editor: QWidget) -> str:
    if isinstance(editor, QCheckBox):
        return str(editor.isChecked())
    if isinstance(editor, QComboBox):
        return editor.currentText()
    assert isinstance(editor, QLineEdit)
    return editor.text().strip()
