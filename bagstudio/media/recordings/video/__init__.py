"""Video: a clip is a bag, and its instances are sampled frames or their tiles."""
