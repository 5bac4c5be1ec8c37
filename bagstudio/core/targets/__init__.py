"""What a bag's label can be: one module per target, and one line for it in ``registry``."""
