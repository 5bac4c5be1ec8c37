"""What the window shows. Panels and views subscribe to it."""
