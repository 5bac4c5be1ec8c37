"""The stored document: data, labels and settings, with every edit a transaction."""

from bagstudio.project import edits
from bagstudio.project.project import SUFFIX, Cached, Change, Project
from bagstudio.project.reading import Snapshot, read_project, snapshot

__all__ = ["SUFFIX", "Cached", "Change", "Project", "Snapshot", "edits", "read_project", "snapshot"]
