"""The optimisers that fit linear and kernel models."""
