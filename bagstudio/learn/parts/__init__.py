"""The shared parts that methods are built from."""
