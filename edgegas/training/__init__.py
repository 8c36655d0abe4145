"""Recordings to a model file, on a laptop. Needs the `train` extra."""
