"""Tercet inside other tools."""
