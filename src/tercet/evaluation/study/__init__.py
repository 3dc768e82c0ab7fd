"""The cloud study: people rank a synthetic document's cloud among three real ones."""
