"""Sound: decoding it, and encoding its short windows."""
