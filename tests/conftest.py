import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from samples import numbered, topical_documents

import tercet

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public collections and thesauri, which the project does not ship."""
    folder = Path(os.environ.get("TERCET_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the outside test data is absent; TERCET_DATA names its folder")
    return folder


@pytest.fixture(scope="session")
def topical(tmp_path_factory):
    """A default index of three subjects. Tests must not change it."""
    return tercet.Index.build(topical_documents(), tmp_path_factory.mktemp("topical"), threads=1)


@pytest.fixture(scope="session")
def lexical(tmp_path_factory):
    """Builds an index without vectors from texts, whose ids are "0", "1" and so on."""

    def build(texts, **options):
        return tercet.Index.build(
            numbered(texts), tmp_path_factory.mktemp("lexical"), model="none", **options
        )

    return build
