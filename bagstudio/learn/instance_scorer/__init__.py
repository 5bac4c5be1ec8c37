"""The instance scorer that ``joint`` and ``auto`` train on any mixture of labels."""
