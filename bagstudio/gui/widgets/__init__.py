"""The theme, and the small widgets that everything shares."""
