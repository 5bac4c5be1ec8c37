"""One module or package per dialog."""
