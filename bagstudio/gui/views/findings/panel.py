"""The list of the findings of the bag on screen."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from bagstudio.core.answers import Answer
from bagstudio.core.words import likely
from bagstudio.gui.state.session import Session
from bagstudio.gui.views.findings.review import FindingReview
from bagstudio.gui.views.table.ranges import Index
from bagstudio.gui.widgets import icons, theme
from bagstudio.gui.widgets.basic import button, flat_table, heading_row, swatch
from bagstudio.gui.widgets.layouts import vbox
from bagstudio.gui.widgets.text import enable, label, tooltip
from bagstudio.media.lookup import medium_of

Role = Qt.ItemDataRole
# After these come the two that the medium names.
_LIKELY, _LAST = 1, 3
_ICONS = {Answer.CONFIRMED: "check", Answer.DISMISSED: "close"}
# The list keeps its height, so that nothing below it moves from one photo to the next.
_ROWS = 3
_AWAITED = "They follow once the model has seen this one."


class FindingRows(QAbstractTableModel):
    def __init__(self, review: FindingReview, parent: QObject) -> None:
        super().__init__(parent)
        self.review = review

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return 0 if parent.isValid() else len(self.review.found)

    def columnCount(self, parent: Index = QModelIndex()) -> int:
        return _LAST + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == Role.TextAlignmentRole:
            return _alignment(section)
        headings = (
            "Class" if self._names_classes else "No.",
            "Likely",
            *self.review.session.medium.finding_headings,
        )
        return headings[section] if role == Role.DisplayRole else None

    @property
    def _names_classes(self) -> bool:
        """Where only one class can be found, its name would just take the sizes' room."""
        prediction = self.review.session.prediction
        return prediction is not None and len(prediction.foreground_codes) > 1

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        review, row, column = self.review, index.row(), index.column()
        answer, look = review.answers[row], theme.current()
        match role:
            case Role.DisplayRole if column == 0 and not self._names_classes:
                return str(row + 1)
            case Role.DisplayRole:
                return self._cells(row)[column]
            case Role.TextAlignmentRole:
                return _alignment(column)
            case Role.ToolTipRole:
                return tooltip(", ".join(filter(None, [*self._cells(row), answer.value])))
            case Role.AccessibleDescriptionRole:
                return answer.value
            case Role.ForegroundRole if answer is Answer.DISMISSED:
                return QColor(look.muted)
            case Role.DecorationRole if column == 0:
                colour = review.session.colour(review.class_of(review.found[row]))
                if answer is Answer.OPEN:
                    return swatch(colour)
                return icons.icon(_ICONS[answer], look.text)
        return None

    def _cells(self, row: int) -> tuple[str, ...]:
        finding, session = self.review.found[row], self.review.session
        dataset, prediction = session.dataset, session.prediction
        assert dataset is not None and prediction is not None
        ranks = prediction.instance_output == "score" and not prediction.findings_decide
        # A low threshold lets in findings that the model itself would have passed.
        faint = prediction.findings_decide and finding.p < 0.5
        sureness = "faint" if faint else likely(finding.p).removesuffix(" likely")
        return (
            f"{row + 1}  {self.review.class_of(finding)}",
            f"score {finding.p:.2f}" if ranks else sureness,
            *medium_of(dataset).finding_words(finding),
        )


class FindingsPanel(QWidget):
    """Lists the findings of the bag on screen.

    It shows once there is a prediction that has findings, even if this bag has none.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.review = review = FindingReview.of(session)
        self.rows = FindingRows(review, self)
        height = self.fontMetrics().height() + 6
        self.view = flat_table(QTableView(showGrid=False), "Findings", height)
        self.view.setModel(self.rows)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.view.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(20)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setMinimumSectionSize(self.fontMetrics().horizontalAdvance("0,000") + 8)
        header.setStyleSheet("QHeaderView::section { padding: 0 2px; }")
        header.setFixedHeight(height + 4)
        self.empty = label("", "muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        for part in (self.view, self.empty):
            part.setFixedHeight((_ROWS + 1) * height + 6)
        self.confirm = button("Confirm", "flat")
        self.dismiss = button("Dismiss", "flat")
        heading = heading_row("Findings", self.confirm, self.dismiss)
        vbox(heading, self.view, self.empty, on=self, spacing=2)
        self._syncing = self._keys = self._searched = False
        self.confirm.clicked.connect(review.confirm)
        self.dismiss.clicked.connect(review.dismiss)
        self.view.clicked.connect(self._choose)
        self.view.selectionModel().currentRowChanged.connect(self._step)
        review.changed.connect(self._refresh)
        session.classes_changed.connect(self.view.viewport().update)
        self._refresh()

    def name_keys(self, named: bool) -> None:
        """Name the keys that answer a finding, or not: they are those of the medium's own view."""
        self._keys = named
        self.confirm.setText("Confirm" + " (Y)" * named)
        self.dismiss.setText("Dismiss" + " (X)" * named)
        medium = self.review.session.medium
        missed = f" A missed one can be marked on the tab {medium.detail_view}."
        if named:
            how = "C and click on it" if medium.has_pictures else "B and drag over it"
            missed = f" If one was missed, press {how}. J goes to the next."
        none = "None here." + missed * (not self.review.session.classless)
        self.empty.setText(none if self._searched else _AWAITED)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()

    def _fit_columns(self) -> None:
        """The last column gives way to the name of a class. The tooltip has both."""
        view = self.view
        view.setColumnHidden(_LAST, False)
        shown = [column for column in range(_LAST + 1) if not view.isColumnHidden(column)]
        header = view.horizontalHeader()
        needed = sum(max(view.sizeHintForColumn(c), header.sectionSizeHint(c)) for c in shown)
        bar = view.verticalScrollBar().sizeHint().width() * (self.rows.rowCount() > _ROWS)
        view.setColumnHidden(_LAST, needed > self.width() - bar)

    def _choose(self, index: QModelIndex) -> None:
        self.review.choose(index.row())

    def _step(self, index: QModelIndex) -> None:
        if index.isValid() and not self._syncing:
            self._choose(index)

    def _refresh(self) -> None:
        review, found = self.review, self.review.findings
        self.setVisible(found is not None)
        self._syncing, scrolled = True, self.view.verticalScrollBar().value()
        self.rows.beginResetModel()
        self.rows.endResetModel()
        self.view.verticalScrollBar().setValue(scrolled)
        if review.current is not None:
            self.view.selectRow(review.current)
        self._syncing = False
        self._searched = found is not None and bool(found.searched[review.session.current_bag])
        counting = review.session.classless
        self.view.setColumnHidden(_LIKELY, counting)
        self._fit_columns()
        for made in (self.confirm, self.dismiss):
            made.setVisible(not counting)
        self.name_keys(self._keys)
        self.view.setVisible(bool(review.found))
        self.empty.setVisible(not review.found)
        why_not = "Click a finding first." * (review.current is None)
        enable(self.confirm, why_not, "Label it with its class, and go to the next")
        enable(self.dismiss, why_not, "Label it as background, and go to the next")


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter
