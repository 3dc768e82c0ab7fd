"""A collection that needs no download: the docstrings of the running Python's standard library."""

from tercet.formats.docstrings import standard_library_documents
from tercet.index import FilePath, Index

QUERIES = [
    "delete a directory tree",
    "run a shell command and capture its output",
    "regular expression",
    "wait until another thread releases the lock",
]


def build_demo(path: FilePath, *, overwrite: bool = False) -> Index:
    """Index the standard library's docstrings, which are read and never imported."""
    return Index.build(standard_library_documents(), path, overwrite=overwrite)
