"""Labelled recordings to a model, and a batch to an updated one."""
