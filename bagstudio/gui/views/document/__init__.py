"""A document as it is written, with its passages highlighted."""
