"""Recent exposures, the labels that a person gives them, and the batch that those make."""
