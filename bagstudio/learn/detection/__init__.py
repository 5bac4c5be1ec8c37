"""The parts of the detector, which finds spots among the tiles of good photos."""
