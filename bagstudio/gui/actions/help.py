"""The Help menu: the manual, the list of shortcuts, and About."""

import re
from importlib import metadata

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QImage, QKeySequence, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QTreeWidgetItem, QWidget

from bagstudio.core.files import cache_folder, shipped
from bagstudio.gui.dialogs.messages import message_box, present
from bagstudio.gui.user_folder import home_folder
from bagstudio.gui.widgets.basic import button, plain_list
from bagstudio.gui.widgets.layouts import STRETCH, USUAL, hbox, vbox

PAGE_WIDTH = 820


class _Pages(QTextBrowser):
    def doSetSource(
        self,
        name: QUrl | str,
        kind: QTextDocument.ResourceType = QTextDocument.ResourceType.UnknownResource,
    ) -> None:
        super().doSetSource(name, kind)
        if section := QUrl(name).fragment():
            self._name_headings()
            self.scrollToAnchor(section)

    def _name_headings(self) -> None:
        """Give each heading the anchor that links call it by, which Qt's Markdown leaves out."""
        block = self.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel():
                name = re.sub(r"[^\w -]", "", block.text()).lower().replace(" ", "-")
                anchor = QTextCharFormat()
                anchor.setAnchor(True)
                anchor.setAnchorNames([name])
                cursor = QTextCursor(block)
                cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(anchor)
            block = block.next()

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Screenshots are scaled to the page, which Markdown has no way to ask for."""
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        image = QImage(str(shipped("docs") / QUrl(name).path()))
        ratio = self.devicePixelRatioF()
        width = round(min(image.width(), PAGE_WIDTH - 60) * ratio)
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("bagstudio manual")
        self.resize(PAGE_WIDTH + 40, min(860, self.screen().availableSize().height() - 60))
        self.pages = _Pages(openExternalLinks=True)
        self.pages.setAccessibleName("Manual")
        self.pages.document().setDocumentMargin(20)
        back, contents = button("Back", icon="undo"), button("Contents")
        back.clicked.connect(self.pages.backward)
        contents.clicked.connect(self._turn_to_contents)
        for made in (back, contents):
            made.setAutoDefault(False)
        vbox(hbox(back, contents, STRETCH), self.pages, on=self, margins=USUAL)

    def turn_to(self, page: str) -> None:
        self.pages.setSource(QUrl.fromLocalFile(shipped("docs") / page))

    def _turn_to_contents(self) -> None:
        self.turn_to("index.md")


def show_manual(window: QWidget, page: str) -> None:
    """Open a page of the manual beside the window, so that the user can follow along."""
    manual = window.findChild(Manual) or Manual(window)
    manual.turn_to(page)
    manual.show()
    manual.raise_()


def shortcuts(window: QWidget) -> dict[str, str]:
    """The keys of every command under the window, by what they do."""
    native = QKeySequence.SequenceFormat.NativeText
    found = {"Label with a class or a grade, and move on": "1 to 9"}
    for action in window.findChildren(QAction):
        keys = action.shortcut().toString(native)
        # The views of other media are there too, but disabled.
        if isinstance(owner := action.parent(), QWidget) and not owner.isEnabled():
            continue
        if keys and action.text() and keys not in "123456789":
            found[action.text().replace("&", "").rstrip("…").partition(":")[0]] = keys
    return found


def show_shortcuts(window: QWidget) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle("Shortcuts")
    dialog.resize(460, 600)
    table = plain_list("Shortcuts", ["Command", "Keys"])
    table.setAlternatingRowColors(True)
    table.addTopLevelItems([QTreeWidgetItem(list(pair)) for pair in shortcuts(window).items()])
    table.setColumnWidth(0, 290)
    vbox(table, on=dialog, margins=USUAL)
    present(dialog)


def show_about(window: QWidget) -> None:
    text = (
        f"bagstudio {metadata.version('bagstudio')}, under the MIT licence.\n\n"
        "The scenarios follow Cheplygina, Tax and Loog (2015), On classification with bags, "
        "groups and sets.\n\n"
        f"New projects and the log: {home_folder()}\nFeatures and weights: {cache_folder()}"
    )
    present(message_box(window, text))
