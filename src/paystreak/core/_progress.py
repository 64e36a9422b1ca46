"""Progress of long work. The library announces tasks; a face chooses whether to listen."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def ignore(label: str, total: int | None) -> AbstractContextManager[Advance]:
    """The listener that shows nothing."""
    return nullcontext(lambda: None)


_listener: ContextVar[Listener] = ContextVar("listener", default=ignore)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the tasks begun inside the block to `listener`, which may raise to cancel them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def task(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce work of `total` steps. The block gets a function to call after each step."""
    return _listener.get()(label, total)
