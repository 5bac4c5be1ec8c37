"""One module per file format or folder layout."""
