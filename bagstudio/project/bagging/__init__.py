"""Rules that make bags and groups: by column, name, window or cluster."""
