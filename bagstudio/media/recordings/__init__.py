"""Media that run in time: sound, signals and video."""
