"""How large input may be. Each limit is far above real files, and stops a runaway one early."""

from tercet.errors import InputError

DOCUMENT_CHARACTERS = 50_000_000
"""A document's title and text together. A long novel has three million."""

LINE_CHARACTERS = 2 * DOCUMENT_CHARACTERS
"""A line, or one record with its markup."""

WHOLE_FILE_BYTES = 1 << 30
"""A file that is parsed in one piece, such as a JSON array or a workbook, once unpacked."""

EXPANSION = 200
UNCHECKED_BYTES = 1 << 28
"""Past this size, a file may be `EXPANSION` times its compressed size. Text reaches about 10."""


def document_too_long(origin: str) -> InputError:
    return InputError(
        f"{origin}: this is longer than a document may be, which is "
        f"{DOCUMENT_CHARACTERS:,} characters. Split it into parts."
    )


def check_expansion(path: object, packed: int, unpacked: int) -> None:
    if unpacked > UNCHECKED_BYTES and unpacked > EXPANSION * packed:
        raise InputError(
            f"{path} unpacks to over {UNCHECKED_BYTES >> 20} MiB and over {EXPANSION} times its "
            "own size, which is the limit. If it is what you meant to read, unpack it first."
        )


def check_whole(path: object, size: int) -> None:
    if size > WHOLE_FILE_BYTES:
        raise InputError(
            f"{path} holds over {WHOLE_FILE_BYTES >> 20:,} MiB, the limit for a file that is "
            "read in one piece. Split it, or save it as JSON Lines or CSV, which have no limit."
        )
