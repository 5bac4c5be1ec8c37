"""The dialogs that make bags and groups, and find a project's files again."""

from bagstudio.gui.dialogs.bagging.dialogs import KeepTogetherDialog, MakeBagsDialog
from bagstudio.gui.dialogs.bagging.relink import RelinkDialog

__all__ = ["KeepTogetherDialog", "MakeBagsDialog", "RelinkDialog"]
