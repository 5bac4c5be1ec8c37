"""Reviewing a batch, teaching the model its mistakes, and the models that a project keeps."""
