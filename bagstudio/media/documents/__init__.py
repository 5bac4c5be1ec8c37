"""Documents: their passages, the encoders of these, and the medium."""
