"""The analyser: text to tokens, and tokens to index terms."""
