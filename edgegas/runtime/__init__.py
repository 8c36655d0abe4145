"""The live loop, its outputs, scheduled updates, and guided recording."""
