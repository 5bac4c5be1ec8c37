"""Training while the user labels: which job is due, and which results are current. No Qt."""
