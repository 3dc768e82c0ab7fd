"""One reader for each format of knowledge source. Each streams into a `GraphBuilder`."""
