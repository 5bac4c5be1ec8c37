"""A bag as its picture, with the overlay and the painting tools."""
