"""Masks and outlines that were drawn in other programs."""
