"""Cutting an image into tiles, superpixels or objects."""
