"""A recording along its time axis, with the overlay, the tools that label it, and playback."""
