"""Examples to fitted stages, one step to a file."""
