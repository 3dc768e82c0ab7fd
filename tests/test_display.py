from types import SimpleNamespace

from tercet import display, progress, show_progress


def logged(monkeypatch, capsys, seconds):
    """The lines that a log gets from epochs that take these times."""
    now = 0.0
    monkeypatch.setattr(display, "time", SimpleNamespace(monotonic=lambda: now))
    with show_progress(), progress.task("Training", len(seconds)) as advance:
        for epoch, taken in enumerate(seconds, 1):
            now += taken
            advance(1, f"epoch {epoch}")
    return capsys.readouterr().err.splitlines()


def test_quick_epochs_do_not_flood_a_log(monkeypatch, capsys):
    assert logged(monkeypatch, capsys, [0.001] * 200) == ["Training: epoch 200"]


def test_slow_epochs_are_all_logged_and_compiling_is_not_their_pace(monkeypatch, capsys):
    assert logged(monkeypatch, capsys, [60, 2, 2, 2]) == [
        "Training: epoch 1; 25%",
        "Training: epoch 2; 50%, 0:00:04 left",
        "Training: epoch 3; 75%, 0:00:02 left",
        "Training: epoch 4; 100%",
    ]
