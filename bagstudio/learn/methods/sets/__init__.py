"""Methods that train on instances and classify sets of them (SI-MI)."""
