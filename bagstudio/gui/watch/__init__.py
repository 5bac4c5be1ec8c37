"""The window that watches a folder. It stands by itself, beside the main window."""
