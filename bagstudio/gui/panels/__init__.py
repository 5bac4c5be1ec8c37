"""The parts of the window around the central views. Each shows one part of the session."""
