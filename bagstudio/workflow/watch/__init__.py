"""Judging each file that arrives in a folder, exactly once."""
