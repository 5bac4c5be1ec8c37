"""Values of instances as pictures over their image."""
