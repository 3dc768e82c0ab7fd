"""The search page, its HTTP API and the study, on one guarded server."""
