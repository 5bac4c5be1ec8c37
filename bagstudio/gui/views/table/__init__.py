"""Instances as the rows of a table."""
