"""The charts and files of an explanation."""
