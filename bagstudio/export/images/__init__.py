"""The exports that only images have: overlays, masks, outlines, and pictures for the report."""
