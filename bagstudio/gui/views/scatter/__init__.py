"""All instances as points on a plane."""
