"""The base classes that related methods share, one module per family."""
