"""Data sets, their splits, and the examples that are cut from them."""
