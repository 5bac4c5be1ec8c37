"""Counting the objects on images, from a count for each: one by one, or by their density."""
