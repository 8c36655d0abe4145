"""Single key presses from a terminal, without waiting for them."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_keys(pressed: Callable[[str], None]) -> Iterator[None]:
    """On Windows, keys arrive when Enter is pressed."""

    def listen() -> None:
        while key := os.read(0, 1):
            pressed(key.decode("latin-1"))

    if sys.platform == "win32" or not os.isatty(0):
        threading.Thread(target=listen, daemon=True).start()
        yield
        return
    import termios
    import tty

    if not _in_foreground():  # touching the terminal would suspend a background job
        yield
        return
    saved = termios.tcgetattr(0)
    tty.setcbreak(0)
    threading.Thread(target=listen, daemon=True).start()
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSANOW, saved)


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:  # not the controlling terminal, so there is no job control to fear
        return True
