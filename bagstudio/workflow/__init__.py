"""The use cases, written once for the window, the command line and Python."""
