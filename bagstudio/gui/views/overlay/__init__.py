"""What the overlay shows in every view, its controls and its legend."""
