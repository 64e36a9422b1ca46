"""Telling a face when the user is about to wait for Numba."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event


@contextmanager
def on_first_compile(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` once, if a kernel that is not in the cache is compiled inside the block."""
    unspent = threading.Semaphore()

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            if unspent.acquire(blocking=False):
                tell()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
