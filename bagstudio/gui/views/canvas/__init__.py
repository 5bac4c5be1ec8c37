"""The plane to pan, zoom and draw on, which the image and scatter views share."""
