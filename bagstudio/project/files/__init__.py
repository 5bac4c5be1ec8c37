"""The user's files that a project refers to: relinking and packing them."""
