"""Decode images, cut them into instances, and encode those through a cache."""
