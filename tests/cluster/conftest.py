import pytest
from loopback import LoopbackCluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    with LoopbackCluster(tmp_path_factory.mktemp("cluster"), workers=2) as running:
        yield running
