"""A simulated sensor, and recordings played as a board."""
