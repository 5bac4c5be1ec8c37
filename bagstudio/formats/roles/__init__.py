"""Which column is the bag, the group, a place or a feature, and which would leak the label."""
