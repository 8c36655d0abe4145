"""The model file, read and written in one place, and the judge that runs it."""
