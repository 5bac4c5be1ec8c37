"""The tab of a video."""
