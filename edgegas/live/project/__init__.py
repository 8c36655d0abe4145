"""`run --project`: from an empty folder to a model, on the page."""
