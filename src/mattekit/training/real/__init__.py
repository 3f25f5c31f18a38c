"""Real foregrounds: pulled from photographs, and then shown as they are or before other backgrounds."""
