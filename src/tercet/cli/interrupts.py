"""Ctrl-C: a moment to tidy up, then an end, whatever the command is doing."""

import os
import signal
import socket
import sys
import threading
import time
from typing import Any

INTERRUPTED = 130
_SECONDS_TO_TIDY = 0.6
_SHOW_CURSOR = b"\x1b[?25h\n"


class _Interrupt(KeyboardInterrupt):
    """A plain one raised within `exec` makes `python -m` die by the signal, even if caught."""


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second press must not cut the tidying short
    raise _Interrupt


def watch_for_interrupt() -> threading.Event:
    """Returns an event that Ctrl-C sets.

    Python raises KeyboardInterrupt only between its own instructions, and a compiler or a library
    may swallow it. An index survives any sudden end, so a thread ends the process if it lingers.
    """
    heard, (listener, bell) = threading.Event(), socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while listener.recv(1)[0] != signal.SIGINT:
            pass
        heard.set()
        time.sleep(_SECONDS_TO_TIDY)
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
        os._exit(INTERRUPTED)

    def unraisable(event: Any) -> None:
        if event.exc_type is not _Interrupt and not heard.is_set():
            sys.__unraisablehook__(event)

    sys.unraisablehook = unraisable
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # background jobs ignore it
        signal.signal(signal.SIGINT, _interrupt_once)
    threading.Thread(target=watch, name="tercet-interrupts", daemon=True).start()
    return heard
