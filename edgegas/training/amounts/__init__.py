"""Amounts: each gas's regression, its held-out error, and its part of the graph."""
