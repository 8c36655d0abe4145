"""The parts of tools/journeys.py."""
