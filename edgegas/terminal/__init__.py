"""Words, charts and keys for a person at a terminal."""
