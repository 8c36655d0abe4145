"""The public scikit-learn estimators, and their parts."""
