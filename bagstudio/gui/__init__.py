"""The window. This file stays empty, so that worker processes need not import Qt."""
