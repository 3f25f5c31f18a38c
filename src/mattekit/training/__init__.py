"""Training the network: data, losses, the loop and export."""
