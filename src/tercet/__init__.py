"""Tercet: search that learns from the collection and its thesaurus."""
