"""The dialog that decides how images become instances."""

from bagstudio.gui.dialogs.image_settings.dialog import ImageSettingsDialog

__all__ = ["ImageSettingsDialog"]
