"""The index on disk: immutable, memory-mapped files under one manifest."""
