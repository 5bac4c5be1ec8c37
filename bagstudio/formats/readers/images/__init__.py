"""A folder of images as bags."""
