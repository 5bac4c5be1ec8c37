"""Finding image files and decoding their pixels."""
