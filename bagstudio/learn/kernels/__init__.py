"""Distances and kernels, between instances and between bags."""
