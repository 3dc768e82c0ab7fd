"""Numba kernels that cost nothing until they run.

Importing Numba takes longer than a whole search, so a kernel is compiled on its first call, and
one written in plain Python can be interpreted instead when its input is tiny, such as a query.
"""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_WORTH_COMPILING = 30_000
"""Loop steps beyond which interpreting is slower than is pleasant."""


@cache
def _announce_compilation() -> None:
    logging.getLogger("tercet").info(
        "Compiling for this machine. This takes some seconds, and happens only once."
    )


def compile_kernel(function: Callable[P, R], **options: Any) -> Callable[P, R]:
    """`numba.njit` without the GIL, cached on disk where there is somewhere to write."""
    import numba

    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    _listen_for_compilation()
    return dispatcher  # type: ignore[no-any-return]


@cache
def _listen_for_compilation() -> None:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, compilation: Any) -> None:
            if compilation.data["dispatcher"].py_func.__module__.startswith("tercet."):
                _announce_compilation()

        def on_end(self, compilation: Any) -> None:
            pass

    event.register("numba:compile", Announcer())


class Kernel(Generic[P, R]):
    """A function that runs compiled when called. It may call kernels of its own module."""

    adds_up = True
    """Whether many tiny inputs justify compiling. Not in a server, where one request would wait."""

    def __init__(self, function: Callable[P, R], options: dict[str, Any]) -> None:
        self._function = function
        self._options = options
        self._interpreted_steps = 0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.compiled(*args, **kwargs)

    def sized(self, steps: int) -> Callable[P, R]:
        """The quicker way to run about this many loop steps, start-up included."""
        return self.compiled if self.pays_off(steps) else self.interpreted

    def pays_off(self, steps: int) -> bool:
        """Whether the work done without this kernel, with this much more, justifies loading it."""
        if "compiled" in vars(self):
            return True
        self._interpreted_steps = steps + self._interpreted_steps * self.adds_up
        # Once Numba is loaded a kernel is cheap to fetch; until then its import must pay off.
        limit = _WORTH_COMPILING * (1 if "numba" in sys.modules else 5)
        return self._interpreted_steps > limit

    @cached_property
    def compiled(self) -> Callable[P, R]:
        return compile_kernel(self._with_helpers("compiled"), **self._options)

    @cached_property
    def interpreted(self) -> Callable[P, R]:
        return self._with_helpers("interpreted")

    def _with_helpers(self, mode: str) -> Callable[P, R]:
        function: Any = self._function
        namespace = dict(function.__globals__)
        for name in function.__code__.co_names:
            if isinstance(namespace.get(name), Kernel):
                namespace[name] = getattr(namespace[name], mode)
        return FunctionType(function.__code__, namespace, argdefs=function.__defaults__)


def kernel(**options: Any) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Decorate a kernel; options go to `numba.njit`."""
    return lambda function: Kernel(function, options)
