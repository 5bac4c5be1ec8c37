"""Signals: curves over time, such as an ECG or the history of a drive's sensors."""
