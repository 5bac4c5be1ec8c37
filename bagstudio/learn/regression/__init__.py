"""Learning a count, a number or a grade for each bag, with an interval and instance values."""
