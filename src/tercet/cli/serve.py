"""`tercet serve`."""

import os
import signal
from typing import Annotated

import typer

from tercet.cli.options import IndexPath
from tercet.errors import import_extra

Port = Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")]
Host = Annotated[
    str,
    typer.Option(
        metavar="ADDRESS", help="Where to listen. Any address but loopback needs a token."
    ),
]
Token = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT",
        envvar="TERCET_TOKEN",
        help="What visitors must present. One is made up when it is needed and not given.",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Searching processes. By default one a core, up to 4."),
]


def serve(
    index: IndexPath,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    token: Token = None,
    workers: Workers = None,
) -> None:
    """Serve a search page and an HTTP API."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers fill the cores already
    server = import_extra("tercet.web.server", "web", "The search page")
    from tercet.web.api import search_app

    app = search_app(index, workers)
    signal.set_wakeup_fd(-1)  # on Ctrl-C, let the server stop its workers before the process ends
    server.serve(app, host, port, token)
