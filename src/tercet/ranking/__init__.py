"""Queries as weighted words, concepts and a vector; scorers, expanders and fusion."""
