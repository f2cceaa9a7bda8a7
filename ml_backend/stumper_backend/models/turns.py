"""Lets one thread at a time use a GPU. On the CPU, nobody waits.

Two threads on MPS kill the process. And while transformers builds a model in half precision, that is the
default type of every thread's new tensors.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_in_force = threading.Event()
_turn, _next_in_line = threading.Lock(), threading.Lock()
_mine = threading.local()


def begin() -> None:
    """A GPU has been chosen."""
    _in_force.set()


@contextmanager
def turn() -> Iterator[None]:
    if not _in_force.is_set() or getattr(_mine, "held", False):
        yield
        return
    _take()
    try:
        yield
    finally:
        _give_up()


@contextmanager
def standing_aside() -> Iterator[None]:
    """For a download within a turn."""
    if not getattr(_mine, "held", False):
        yield
        return
    _give_up()
    try:
        yield
    finally:
        _take()


def _take() -> None:
    # Without the second lock, a busy thread would take its turn back before another had woken.
    with _next_in_line:
        _turn.acquire()
    _mine.held = True


def _give_up() -> None:
    _mine.held = False
    _turn.release()
