"""Findings on images: which instances belong together, and their outline in pixels."""
