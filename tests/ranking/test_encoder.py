import numpy as np
import pytest
from samples import numbered

from tercet import Index

TEXTS = ["red apple", "blue sea and sky", "green apple tree"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A tiny untrained model with prompts, so that nothing is downloaded."""
    library = pytest.importorskip("sentence_transformers", reason="needs the encoder extra")
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["?", "ask", "tell", *sorted({word for text in TEXTS for word in text.split()})]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    weights = np.random.default_rng(0).random((len(words), 8), np.float32)
    layer = StaticEmbedding(tokenizer, embedding_weights=weights)
    made = library.SentenceTransformer(
        modules=[layer], prompts={"query": "ask ", "document": "tell "}
    )
    folder = tmp_path_factory.mktemp("encoder")
    made.save(str(folder), create_model_card=False)
    return made, str(folder)


@pytest.mark.parametrize("trained", ["tercet", "none"])
def test_the_encoder_joins_the_fusion_with_its_own_prompts(model, tmp_path, trained):
    made, folder = model
    index = Index.build(numbered(TEXTS[:2]), tmp_path, model=trained, encoder=folder)
    index.add([{"id": "2", "text": TEXTS[2]}])
    vectors = made.encode(["ask apple", *(f"tell {t}" for t in TEXTS)], normalize_embeddings=True)
    cosines = vectors[1:] @ vectors[0]
    hits = index.search("apple", encoder_weight=0.5, feedback_documents=0)
    shares = {int(hit.id): hit.parts["encoder"] for hit in hits}
    assert shares == pytest.approx(dict(enumerate(0.5 * cosines / cosines.max())), abs=1e-5)


def test_neighbours_follow_the_encoder_too_in_a_build_and_an_addition(model, tmp_path):
    index = Index.build(numbered([*TEXTS, "red sky", "sea"]), tmp_path, encoder=model[1])
    index.add([{"id": "5", "text": "green sea"}])
    for doc, known in [(0, 5), (5, 6)]:
        tables = [index.snapshot.rows(name, np.arange(known)) for name in ("vectors", "encoded")]
        expected = sum(table @ table[doc] for table in tables).clip(min=0) ** 2
        expected[doc] = 0
        [found], [weights] = (
            index.snapshot.rows(name, np.array([doc])) for name in ("neighbours", "closeness")
        )
        assert np.bincount(found, weights, known) == pytest.approx(expected / expected.sum(), 1e-3)
