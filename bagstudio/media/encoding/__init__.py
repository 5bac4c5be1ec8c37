"""What media with encoders share: the feature cache, weights, onnxruntime, the encoding loop."""
