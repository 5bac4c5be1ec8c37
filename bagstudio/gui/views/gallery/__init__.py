"""Bags and instances as cards."""
