"""Measures, significance tests, experiments and their reports."""
