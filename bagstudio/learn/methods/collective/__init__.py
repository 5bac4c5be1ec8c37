"""Methods that classify neighbouring instances together (SI-SI)."""
