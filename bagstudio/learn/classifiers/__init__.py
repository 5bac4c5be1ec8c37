"""Base classifiers of single instances, and the combiners that pool their answers."""
