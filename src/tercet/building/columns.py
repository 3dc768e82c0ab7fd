"""Lays out metadata by field, for filters."""

from dataclasses import replace

from tercet.store.columns import column_arrays
from tercet.store.manifest import Manifest
from tercet.store.stored import StoredFields
from tercet.store.transaction import Transaction


def write_columns(transaction: Transaction, manifest: Manifest, first: int = 0) -> None:
    """Give a fields pack to each segment from the first named on, if it has metadata."""
    for number, files in enumerate(manifest.segments[first:], first):
        arrays = column_arrays(StoredFields(transaction.folder / files.stored).all_metadata())
        if arrays is not None:
            manifest.segments[number] = replace(files, fields=transaction.write("fields", arrays))
