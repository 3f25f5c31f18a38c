"""Files to files: one picture (`recipe`), or whole folders on one machine or a cluster (`folder`)."""
