"""The list of bags."""
