"""Edits to what instances lie on: cutting images, recordings or texts anew, and measuring."""
