"""The import dialog."""

from bagstudio.gui.dialogs.import_data.dialog import ImportDialog

__all__ = ["ImportDialog"]
