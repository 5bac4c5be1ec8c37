"""The centre of the window, where bags and instances are seen, selected and painted."""

from bagstudio.gui.views.workspace import Workspace

__all__ = ["Workspace"]
