"""Bag labels, from a column or from a labels file."""
