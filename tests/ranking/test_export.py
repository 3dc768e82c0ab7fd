import json

import numpy as np
import pytest
from samples import command


@pytest.mark.parametrize("kind", ["words", "concepts", "documents"])
def test_numpy_and_word2vec_files_hold_the_same_vectors(topical, tmp_path, kind):
    gensim = pytest.importorskip("gensim.models")
    for suffix in ("npz", "npy", "txt", "bin"):
        names, vectors = topical.export(kind, tmp_path / f"out.{suffix}")
    assert len(set(names)) == len(names) > 4
    saved = np.load(tmp_path / "out.npz")
    assert saved["names"].tolist() == json.loads((tmp_path / "out.names.json").read_text()) == names
    assert np.array_equal(saved["vectors"], vectors)
    assert np.array_equal(np.load(tmp_path / "out.npy"), vectors)
    for suffix in ("txt", "bin"):
        path = str(tmp_path / f"out.{suffix}")
        loaded = gensim.KeyedVectors.load_word2vec_format(path, binary=suffix == "bin")
        assert [key.replace("␣", " ") for key in loaded.index_to_key] == names
        np.testing.assert_allclose(loaded.vectors, vectors, atol=1e-6)


def test_exported_vectors_are_the_ones_that_search_uses(topical, tmp_path):
    assert not command(
        "export", topical.snapshot.folder, "words", "-o", tmp_path / "w.npz"
    ).returncode
    saved, (ids, documents) = np.load(tmp_path / "w.npz"), topical.export("documents")
    word = saved["vectors"][saved["names"].tolist().index("yeast")]
    hit = topical.related("yeast").documents[0]
    assert documents[ids.index(hit.id)] @ word == pytest.approx(hit.score, abs=1e-5)
