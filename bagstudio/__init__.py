"""Label the bag, see the instances."""
