"""Computing the features of images, and the cache that keeps them."""
