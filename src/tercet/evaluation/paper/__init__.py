"""The first paper's whole evaluation, on any collection."""
