"""The dialog that decides how images become instances."""
