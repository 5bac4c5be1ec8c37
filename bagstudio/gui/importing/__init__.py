"""The import dialog."""

from bagstudio.gui.importing.dialog import ImportDialog

__all__ = ["ImportDialog"]
