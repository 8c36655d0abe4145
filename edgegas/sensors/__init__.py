"""Sensors that are wired straight to a Pi, on its I²C bus."""
