"""One job over many pictures, on one machine or a cluster."""
