"""The dialog that decides how images become instances."""

from bagstudio.gui.imaging.dialog import ImageSettingsDialog

__all__ = ["ImageSettingsDialog"]
