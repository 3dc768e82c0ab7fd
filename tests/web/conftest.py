import os
import shutil
import threading
from contextlib import ExitStack

import pytest


@pytest.fixture(scope="module")
def served():
    """`served(app)` runs an app on a free loopback port, and returns "http://127.0.0.1:PORT"."""
    from tercet.web.server import listen, server_for

    with ExitStack() as stack:

        def start(app, token=None):
            app.state.token = token
            listener, server = stack.enter_context(listen("127.0.0.1", 0)), server_for(app)
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return address

        yield start


@pytest.fixture(scope="module")
def browser():
    """Not kept for the session, since Playwright holds this thread's event loop while it runs."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        playwright.expect.set_options(timeout=20_000)
        # No name resolves, so the browser can reach nothing but the test's own server.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield driver.chromium.launch(executable_path=program, args=[offline, "--no-proxy-server"])


@pytest.fixture
def page(browser):
    """A Chromium page. A script error, a dialog or a breach of the CSP fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield page
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def without_torch(tmp_path_factory):
    """Hides PyTorch from new processes, the one that draws clouds among them."""
    folder = tmp_path_factory.mktemp("without_torch")
    (folder / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        yield
