"""Methods that classify a bag as a whole (MI-MI)."""
