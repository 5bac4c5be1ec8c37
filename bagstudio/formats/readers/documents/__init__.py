"""Documents as text: from files, and from the rows of a table."""
