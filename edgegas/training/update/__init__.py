"""Adding a labelled batch to a model."""
