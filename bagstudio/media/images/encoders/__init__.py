"""Encoders: each turns a window of pixels into one feature vector per tile."""
