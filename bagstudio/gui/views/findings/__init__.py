"""Going through the findings of a bag: which one is in turn, and their list."""
