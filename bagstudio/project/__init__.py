"""The stored document: data, labels and settings, with every edit a transaction."""

from bagstudio.project import edits
from bagstudio.project.project import SUFFIX, Change, Project
from bagstudio.project.reading import read_project, snapshot

__all__ = ["SUFFIX", "Change", "Project", "edits", "read_project", "snapshot"]
