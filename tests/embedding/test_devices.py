"""A device that cannot be used is refused, with its cause, before any work."""

import os
import subprocess
import sys

import pytest

import tercet
from tercet.errors import InputError, MissingExtraError


def unread():
    raise AssertionError("the documents were read")
    yield


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:x", "cuda:-1", "", 0])
def test_an_unknown_device_is_refused(device, tmp_path):
    with pytest.raises(InputError, match="Choose cpu, cuda"):
        tercet.Index.build(unread(), tmp_path / "index", device=device)


def test_without_pytorch_the_extra_is_named(monkeypatch, tmp_path, topical):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"needs torch.*\[encoder\]"):
        tercet.Index.build(unread(), tmp_path / "index", device="cuda")
    with pytest.raises(MissingExtraError, match=r"needs torch.*\[encoder\]"):
        topical.train(device="cuda")


def test_without_a_gpu_the_command_says_so_and_writes_nothing(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "note.txt").write_text("shock waves")
    command = ["index", "note.txt", "-o", "index", "--device", "cuda"]
    done = subprocess.run(
        [sys.executable, "-c", "from tercet.cli import main; main()", *command],
        cwd=tmp_path,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode and "Traceback" not in done.stderr
    assert "needs an NVIDIA GPU" in " ".join(done.stderr.split())
    assert not (tmp_path / "index").exists()
