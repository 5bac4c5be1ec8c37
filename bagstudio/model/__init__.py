"""A model: the recipe that reads data, preprocessing, a learner and thresholds; and its file."""
