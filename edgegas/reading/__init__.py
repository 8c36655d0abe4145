"""Text and documents to frames."""
