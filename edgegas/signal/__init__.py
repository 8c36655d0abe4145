"""Samples to windows: an even rate, sensor health, the baseline and onsets. Needs no model."""
