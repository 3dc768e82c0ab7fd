"""A pretrained sentence encoder, which an index may add to its own evidence."""

from collections.abc import Sequence
from functools import cache
from threading import Lock

import numpy as np

from tercet.arrays import Floats
from tercet.errors import InputError, import_extra


class Encoder:
    """Any sentence-transformers model, with its own query and document prompts."""

    def __init__(self, name: str, device: str = "cpu") -> None:
        library = import_extra("sentence_transformers", "encoder", "A sentence encoder")
        try:
            self._model = library.SentenceTransformer(name, device=device)
        except (OSError, ValueError) as error:
            cause = str(error).strip().split("\n")[0]
            raise InputError(
                f"The encoder {name!r} cannot be loaded: {cause} "
                "Give a sentence-transformers model's name or folder."
            ) from error
        self._lock = Lock()  # its tokeniser cannot be shared between threads

    def encode_query(self, text: str) -> Floats:
        return self._encode("encode_query", [text])[0]  # type: ignore[no-any-return]

    def encode_documents(self, texts: Sequence[str]) -> Floats:
        return self._encode("encode_document", texts)

    def _encode(self, method: str, texts: Sequence[str]) -> Floats:
        with self._lock:
            encode = getattr(self._model, method)
            vectors = encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)


@cache
def load_encoder(name: str, device: str = "cpu") -> Encoder:
    return Encoder(name, device)
