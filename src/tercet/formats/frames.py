"""Documents from tables whose columns have types: pandas data frames and Parquet files."""

import io
from collections.abc import Iterator
from typing import Any

from tercet.errors import InputError, import_extra
from tercet.formats.fields import ID_NAMES, FieldMapper, keys_named, storable
from tercet.formats.files import parsing, read_whole
from tercet.formats.options import Input, ReadOptions
from tercet.formats.records import Document

_BATCH = 1024


def frame_records(frame: Any, options: ReadOptions) -> Iterator[dict[Any, Any]]:
    """A frame's rows. Its index counts if it has a name or holds text, and not if it numbers."""
    has_ids = options.id_field or keys_named(ID_NAMES, dict.fromkeys(frame.columns))
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif frame.index.inferred_type == "string" and not has_ids:
        frame = frame.rename_axis("id").reset_index()
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"The data frame has two columns named {repeated!r}. Rename one.")
    names = list(frame.columns)
    for start in range(0, len(frame), 16 * _BATCH):
        part = frame.iloc[start : start + 16 * _BATCH]
        for row in part.astype(object).where(part.notna(), None).to_numpy().tolist():
            yield dict(zip(names, row, strict=True))


def read_parquet(source: Input) -> Iterator[Document]:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    path, mapper = source.path, FieldMapper(source.options)
    # Parquet is read from its end, so only a plain file can be taken a part at a time.
    plain = path.suffix.lower() == ".parquet" and path.is_file()
    file = path if plain else io.BytesIO(read_whole(source.stream, path))
    with parsing(path, "Parquet"), parquet.ParquetFile(file) as table:
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level")]
        batches = table.iter_batches(_BATCH, columns=names)
        for number, record in enumerate((row for it in batches for row in it.to_pylist()), 1):
            yield storable(mapper.document(record, f"{path}, row {number}"))
    mapper.finish(source)
