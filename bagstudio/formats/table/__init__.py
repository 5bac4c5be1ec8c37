"""From a file's cells to named columns: text, headers and numbers."""
