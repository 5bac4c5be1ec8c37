"""Methods that learn from label proportions."""
