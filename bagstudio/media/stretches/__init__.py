"""What all one-dimensional media share: their instances and findings have a start and an end."""
