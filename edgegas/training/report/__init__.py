"""Scores, plots and the HTML report."""
