"""Writing an index: documents to segments, then concepts, the model and document vectors."""
