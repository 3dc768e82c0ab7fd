"""Concepts: one graph, the sources that fill it, and the linker that finds them in text."""
