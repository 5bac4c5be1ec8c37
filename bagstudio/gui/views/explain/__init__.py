"""The tab that says why the model answers as it does."""
