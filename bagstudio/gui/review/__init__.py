"""Reviewing a batch in the window, teaching the model, and the list of kept models."""
