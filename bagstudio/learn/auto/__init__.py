"""The default method: one chooser per scenario."""
