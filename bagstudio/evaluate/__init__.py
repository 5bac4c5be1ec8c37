"""Cross-validation, scores, comparison and stability."""
