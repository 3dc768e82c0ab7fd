"""Writes a relevant document from the documents at hand, and shows it as a cloud and a brief."""
