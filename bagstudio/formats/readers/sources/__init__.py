"""Folders in which each file is a bag, whatever the medium: their files, labels and groups."""
