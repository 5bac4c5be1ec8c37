"""What a project does only with images: cutting them anew, and adding more."""
