"""The centre of the window, where bags and instances are seen, selected and painted."""
