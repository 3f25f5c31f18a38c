"""Files to files: one picture, or whole folders on one machine or a cluster."""
