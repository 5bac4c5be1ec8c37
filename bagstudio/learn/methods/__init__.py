"""One module per method; ``learn.registry`` lists them."""
