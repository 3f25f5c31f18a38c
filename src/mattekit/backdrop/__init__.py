"""What is behind each pixel, from a plain backdrop or a plate, and what follows from knowing it."""
