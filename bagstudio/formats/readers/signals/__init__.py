"""Tables read as signals: a file per bag, or long logs."""
