"""The reasons behind a model's answers: features, subgroups, single instances and examples."""
