"""Frames, channels and units: data only."""
